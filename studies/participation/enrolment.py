"""Admit a participant and plan all their trials, in one transaction."""

import random
from functools import partial
from importlib import import_module

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cogsite.common.queries import Prepared
from studies import design
from studies.blocks import TYPES
from studies.models import Block, Erasure, Incident, Participant, Slot, Study, Trial
from studies.participation import coverage, places
from studies.participation.erasure import fingerprint
from studies.recruitment import PLATFORMS
from studies.recruitment.base import Identity, Refused

Kind = Participant.Kind


def enrol(
    *,
    study: Study,
    identity: Identity,
    browser_key: str,
    consented: bool,
    utc_offset_minutes: int | None = None,
    first_position: int = 0,
) -> tuple[Participant, list[Trial] | None]:
    """Enrol someone and plan their trials, or find their enrolment. Previews can start at any block."""
    if not consented:
        identity, known = _recognise(study, identity, browser_key)
        if known:
            return _resume(known), None
        # Nobody is asked to consent to a study that has no place for them.
        _check_admission(study, identity)
        raise Refused("consent_needed")
    # One brings SciPy, and no answer should wait behind the lock for that.
    for type_ in TYPES.values():
        for module in type_.planning_imports:
            import_module(module)
    with transaction.atomic():
        study = design.lock(study)
        identity, known = _recognise(study, identity, browser_key)
        if known:
            return known, None
        _check_admission(study, identity)
        real = identity.kind == Kind.REAL
        if real:
            design.freeze(study)
        has_place = not real or places.has_room(study)
        replaced = None if has_place else places.likely_replaced(study)
        participant = study.participants.create(
            kind=identity.kind,
            platform=identity.platform,
            external_id=identity.external_id,
            platform_details=identity.details,
            holds_place=has_place,
            browser_key=browser_key,
            utc_offset_minutes=utc_offset_minutes,
        )
        blocks = [block for block in study.ordered_blocks if block.position >= first_position]
        return participant, _plan_trials(participant, blocks, replaced)


def _recognise(study: Study, identity: Identity, browser_key: str) -> tuple[Identity, Participant | None]:
    """Who this is, given the visits that were marked as tests, and their enrolment if they have one."""
    visits = _visits(study.pk, identity.kind, identity.platform, identity.external_id)
    for visit in visits:
        visit.study = study
    if own := next((visit for visit in visits if visit.kind == identity.kind), None):
        return identity, own
    # Elsewhere, a number that was tried out may be a real person's ID next.
    is_account = PLATFORMS[study.platform].ids_name_accounts
    tests = [visit for visit in visits if is_account or visit.browser_key == browser_key]
    for test in tests:
        if test.test_mark.design_stands and test.platform_details == identity.details:
            return identity, test
    if tests and is_account:
        return _recognise(study, identity.as_preview(browser_key), browser_key)
    return identity, None


@Prepared
def _visits(study: int, kind: str, platform: str, external_id: str) -> QuerySet[Participant]:
    return Participant.objects.filter(
        study=study, kind__in=[kind, Kind.TEST], platform=platform, external_id=external_id
    )


@Prepared
def _erasures(study: int, fingerprint: str) -> QuerySet[Erasure]:
    return Erasure.objects.filter(study=study, fingerprint=fingerprint)


def _check_admission(study: Study, identity: Identity) -> None:
    if identity.kind == Kind.REAL:
        if _erasures(study.pk, fingerprint(study, identity.platform, identity.external_id)):
            raise Refused("withdrawn")
        # Such a platform has promised this person a place, knowing of a return that we cannot see.
        promised = PLATFORMS[study.platform].sends_replacements
        if study.state != Study.State.OPEN and not (promised and study.closed_by_target):
            raise Refused(study.state)
        if not promised and not places.has_room(study):
            raise Refused("full")
    elif identity.platform != Participant.ANONYMOUS and study.state in (
        Study.State.PAUSED,
        Study.State.CLOSED,
    ):
        raise Refused(study.state)
    if design.problems(study):
        raise Refused(Study.State.DRAFT)


def _plan_trials(participant: Participant, blocks: list[Block], replaced: Participant | None) -> list[Trial]:
    rng = random.Random()
    trials: list[Trial] = []
    for block in blocks:
        trials += TYPES[block.kind].plan(block, partial(_draw, block, participant.kind, replaced), rng)
    for number, trial in enumerate(trials, start=1):
        trial.participant, trial.number = participant, number
    Trial.objects.bulk_create(trials)
    if participant.holds_place:
        coverage.hold(trials)
    return trials


def _draw(block: Block, pool: str, replaced: Participant | None, count: int) -> list[Slot]:
    if pool == Kind.PREVIEW:
        return coverage.uncounted(block, count)
    # If the guess is right, the balance is exact again once that place expires.
    return (replaced and coverage.slots_of(replaced, block)) or coverage.least_covered(block, pool, count)


def _resume(participant: Participant) -> Participant:
    if participant.state == Participant.State.STARTED:
        with transaction.atomic():
            study = design.lock_for(participant)
            active_at = places.with_activity(study.participants.all()).get(pk=participant.pk).active_at
            gap_s = (timezone.now() - active_at).total_seconds()
            participant.incidents.create(kind=Incident.Kind.RESUMED, gap_s=gap_s)
            places.note_return(study, participant)
    return participant
