"""Places in a study. A place is a reservation that expires when idle, and is kept by finishing."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from cogsite.errors import InputError
from cogsite.jobs.queues import chore
from studies import coverage, design
from studies.models import Participant, Response, Study


def holders(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(kind=Participant.Kind.REAL, holds_place=True)


def has_room(study: Study) -> bool:
    return study.target is None or holders(study).count() < study.target


def release(participant: Participant) -> None:
    """Free a place and its sets. The caller holds the study's lock."""
    if Participant.objects.filter(pk=participant.pk, holds_place=True).update(holds_place=False):
        coverage.release(participant.trials.all())
    participant.holds_place = False


def with_activity(participants: QuerySet[Participant]) -> QuerySet[Any]:
    """Adds `active_at`. Working it out here saves a second write with every answer."""
    answers = Response.objects.filter(trial__participant=OuterRef("pk")).order_by("-received_at")
    answered_at = Coalesce(Subquery(answers.values("received_at")[:1]), "last_seen_at")
    return participants.annotate(active_at=Greatest("last_seen_at", answered_at))


def take_over_idlest(study: Study) -> None:
    """Free the place of whoever has been quiet longest, who is most likely the one being replaced."""
    if (
        idlest := with_activity(holders(study).filter(state=Participant.State.STARTED))
        .order_by("active_at")
        .first()
    ):
        release(idlest)


def restore(participant: Participant) -> None:
    if Participant.objects.filter(pk=participant.pk, holds_place=False).update(holds_place=True):
        coverage.hold(participant.trials.all())
    participant.holds_place = True


def admit_finishers(study: Study) -> None:
    """Give places to those who finished without one through no fault of theirs, ahead of any reservation."""
    waiting = study.participants.filter(
        kind=Participant.Kind.REAL, holds_place=False, state=Participant.State.FINISHED, excluded=False
    )
    if study.target is not None:
        waiting = waiting.filter(expired=False)
    # Sorted here, or the database walks every participant of the study in order.
    for participant in sorted(waiting, key=lambda each: each.pk):
        if study.target is not None and study.participants.usable().count() >= study.target:
            return
        if not has_room(study):
            take_over_idlest(study)
        restore(participant)


def follow_target(study: Study) -> None:
    """Close a study that has what it wants, and reopen one that closed itself and no longer has."""
    admit_finishers(study)
    usable = study.participants.usable()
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


@transaction.atomic
def change_settings(study: Study, values: dict[str, Any], *, by: str) -> None:
    current = design.lock(study)
    changed = {name: value for name, value in values.items() if value != getattr(current, name)}
    if current.is_frozen and changed.keys() & {"title", "language"}:
        raise InputError("Real participants have seen this study, so its title and language cannot change.")
    for name, value in changed.items():
        setattr(current, name, value)
        design.record(current, f"Set {name.replace('_', ' ')} to “{'' if value is None else value}”.", by)
    current.save()
    follow_target(current)


@chore
def expire_idle() -> None:
    reserved = Participant.objects.filter(state=Participant.State.STARTED, holds_place=True)
    for study in Study.objects.filter(pk__in=reserved.values("study")):
        since = timezone.now() - timedelta(minutes=study.idle_minutes)
        idle = with_activity(reserved.filter(study=study, last_seen_at__lt=since)).filter(active_at__lt=since)
        if idle.exists():
            with transaction.atomic():
                design.lock(study)
                for participant in idle:
                    release(participant)
                    Participant.objects.filter(pk=participant.pk).update(expired=True)
