"""Take a study from draft to open to closed, and freeze it for real participants."""

from django.db import transaction
from django.utils import timezone

from cogsite.errors import InputError
from studies.blocks import TYPES
from studies.blocks.pages import CONSENT
from studies.design.locks import lock, record
from studies.models import Participant, Study
from studies.models.design import MAX_TARGET
from studies.participation import coverage
from studies.participation.marked_answers import set_aside


def participants_needed(study: Study) -> int | None:
    """What the blocks' own targets take, if any has one."""
    needs = (TYPES[block.kind].participants_needed(block) for block in study.blocks.all())
    return max((min(need, MAX_TARGET) for need in needs if need), default=None)


def problems(study: Study) -> list[str]:
    """What stops participants from doing the study."""
    if study.is_frozen:
        return []
    blocks = list(study.blocks.select_related("collection"))
    found = []
    if not any(block.kind == CONSENT.kind for block in blocks):
        found.append("The study has no consent block.")
    if not any(block.collection for block in blocks):
        found.append("The study has no block with images.")
    for block in blocks:
        if block.collection and block.collection.is_filling:
            found.append(block.collection.still_filling)
        else:
            found += TYPES[block.kind].problems(block)
    return found


@transaction.atomic
def set_state(study: Study, state: str, *, by: str) -> None:
    """Open, pause or close. Those who have started can always finish."""
    current = lock(study)
    if state == Study.State.OPEN:
        if found := problems(current):
            raise InputError(" ".join(found))
        if current.state == Study.State.DRAFT and current.target is None:
            study.target = participants_needed(current)
            study.save(update_fields=["target"])
        if current.target and current.participants.usable().count() >= current.target:
            raise InputError(
                "The study has all the participants it wants. Raise that number to open it again."
            )
    elif state not in (Study.State.PAUSED, Study.State.CLOSED) or current.state == Study.State.DRAFT:
        raise InputError(f"A {current.state} study cannot become “{state}”.")
    study.state, study.closed_by_target = state, False
    study.save(update_fields=["state", "closed_by_target"])
    record(study, f"Set the study to {state}.", by)


def freeze(study: Study) -> None:
    """Fix the design for a real participant. The caller holds the study's lock."""
    if study.is_frozen:
        return
    # Tests of this very design keep their slots, so that they can still turn out to have been real.
    tested = study.participants.filter(kind=Participant.Kind.TEST).exists()
    if not (tested and coverage.stock_is_current(study)):
        set_aside(study)
        coverage.stock(study, Participant.Kind.REAL)
    study.frozen_at = timezone.now()
    study.save(update_fields=["frozen_at"])


def thaw_if_unused(study: Study) -> None:
    if study.is_frozen and not study.participants.real().exists():
        study.frozen_at = None
        study.save(update_fields=["frozen_at"])
        record(study, "No real participant is left, so the study can change again.")
