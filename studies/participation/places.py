"""Places in a study. A place is a reservation that expires when idle, and is kept by finishing.

Whoever finishes without one counts while fewer are usable than the target. Nobody's place is taken for that,
so a study can end a little above its target. The caller holds the study's lock for every change.
"""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs import presence
from cogsite.jobs.queues import chore
from studies import design
from studies.design.starters import follow_language
from studies.models import Participant, Response, Study
from studies.participation import coverage
from studies.participation.marked_answers import set_aside

# Each may have a thousand trials to hand back, and answers wait for the transaction.
EXPIRED_AT_ONCE = 10

WORKING = Q(state=Participant.State.STARTED, expired=False)


def holders(study: Study) -> QuerySet[Participant]:
    return study.participants.real().filter(holds_place=True)


def has_room(study: Study) -> bool:
    return study.target is None or holders(study).count() < study.target


def release(participant: Participant) -> None:
    """Free a place and its sets."""
    if Participant.objects.filter(pk=participant.pk, holds_place=True).update(holds_place=False):
        coverage.release(participant.trials.all())
    participant.holds_place = False


def grant(participant: Participant) -> None:
    if Participant.objects.filter(pk=participant.pk, holds_place=False).update(holds_place=True):
        coverage.hold(participant.trials.all())
    participant.holds_place = True


def with_activity(participants: QuerySet[Participant]) -> QuerySet[Any]:
    """Adds `active_at`. Working it out here saves a second write with every answer."""
    answers = Response.objects.filter(trial__participant=OuterRef("pk")).order_by("-received_at")
    answered_at = Coalesce(Subquery(answers.values("received_at")[:1]), "last_seen_at")
    return participants.annotate(active_at=Greatest("last_seen_at", answered_at))


def likely_replaced(study: Study) -> Participant | None:
    """Whom a platform has sent a newcomer for, in a study with no room: the quietest not yet replaced."""
    assert study.target is not None
    replaced = max(study.participants.real().filter(Q(holds_place=True) | WORKING).count() - study.target, 0)
    return with_activity(holders(study).filter(WORKING)).order_by("active_at")[replaced:].first()


def note_return(study: Study, participant: Participant) -> None:
    """Someone is at work again, and gets a place again if one is free."""
    was_idle = participant.expired
    participant.expired, participant.last_seen_at = False, timezone.now()
    participant.save(update_fields=["expired", "last_seen_at"])
    if was_idle and participant.kind == Participant.Kind.REAL:
        follow_target(study)


def follow_target(study: Study) -> None:
    """Fill free places, close a study that has what it wants, and reopen one that no longer has."""
    usable, without = study.participants.usable(), study.participants.real().filter(holds_place=False)
    finishers = without.filter(state=Participant.State.FINISHED, excluded=False).order_by("finished_at")
    _admit(finishers, until=usable, reach=study.target)
    _admit(without.filter(WORKING).order_by("enrolled_at"), until=holders(study), reach=study.target)
    reached = study.target is not None and usable.count() >= study.target
    if reached and study.state == Study.State.OPEN:
        study.state, study.closed_by_target = Study.State.CLOSED, True
        design.record(study, f"Closed itself with {usable.count()} usable participants.")
    elif not reached and study.closed_by_target:
        study.state, study.closed_by_target = Study.State.OPEN, False
        design.record(study, "Opened again, as it has places to fill.")
    else:
        return
    study.save(update_fields=["state", "closed_by_target"])


def _admit(waiting: QuerySet[Participant], *, until: QuerySet[Participant], reach: int | None) -> None:
    if waiting.exists():
        for participant in waiting[: None if reach is None else max(reach - until.count(), 0)]:
            grant(participant)


@transaction.atomic
def change_settings(study: Study, values: dict[str, Any], *, by: str) -> None:
    current = design.lock(study)
    changed = {name: value for name, value in values.items() if value != getattr(current, name)}
    if changed.keys() & {"title", "language"}:
        if current.is_frozen:
            raise InputError(
                "Real participants have seen this study, so its title and language cannot change."
            )
        set_aside(current)
    for name, value in changed.items():
        setattr(current, name, value)
        design.record(current, f"Set {name.replace('_', ' ')} to “{'' if value is None else value}”.", by)
    current.save()
    if "language" in changed:
        follow_language(current)
    follow_target(current)


@chore
def expire_idle() -> None:
    working = Participant.objects.filter(WORKING)
    up_since = presence.up_since()
    for study in Study.objects.filter(pk__in=working.values("study")):
        since = timezone.now() - timedelta(minutes=study.idle_minutes)
        # Nobody could answer during an outage, so everyone's idle time starts afresh after one.
        if up_since and up_since > since:
            continue
        idle = with_activity(working.filter(study=study, last_seen_at__lt=since)).filter(active_at__lt=since)
        while idle.exists():
            with transaction.atomic():
                current = design.lock(study)
                for participant in idle[:EXPIRED_AT_ONCE]:
                    release(participant)
                    Participant.objects.filter(pk=participant.pk).update(expired=True)
                follow_target(current)
