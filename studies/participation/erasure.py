"""Erase a participant: the one exception to answers never changing."""

from collections.abc import Callable

from django.db import transaction
from django.utils.crypto import salted_hmac

from cogsite.common.bulk_delete import delete_in_bulk
from cogsite.jobs.models import Job
from studies import design
from studies.models import Participant, Study
from studies.participation import places
from studies.quality.review import compare_again
from studies.storage import write_ahead_log

Step = Callable[[Participant], None]
steps: list[Step] = []


def step(function: Step) -> Step:
    """Lets another app remove what it holds about a participant, in the same transaction."""
    steps.append(function)
    return function


def fingerprint(study: Study, platform: str, external_id: str) -> str:
    """Tells whether someone was erased, and cannot be turned back into their ID without the secret key."""
    return salted_hmac(
        f"erased:{study.link_key}", f"{platform}:{external_id}", algorithm="sha256"
    ).hexdigest()


@transaction.atomic
def erase(participant: Participant, *, by: str) -> None:
    """Erasing someone who has just been erased does nothing."""
    try:
        study = design.lock_for(participant)
    except Participant.DoesNotExist:
        return
    places.release(participant)
    for function in steps:
        function(participant)
    # Researchers' notes about the person go too.
    study.changes.filter(text__startswith=f"{participant}:").delete()
    if participant.kind == Participant.Kind.REAL:
        study.erasures.get_or_create(
            fingerprint=fingerprint(study, participant.platform, participant.external_id)
        )
    if participant.kind in (Participant.Kind.REAL, Participant.Kind.TEST):
        design.record(study, "Erased a participant and their answers.", by)
    Job.objects.filter(subject=participant.job_subject).delete()
    delete_in_bulk(study.participants.filter(pk=participant.pk))
    if participant.kind == Participant.Kind.REAL and participant.state == Participant.State.FINISHED:
        compare_again(study, participant.kind)
    design.thaw_if_unused(study)
    places.follow_target(study)
    transaction.on_commit(write_ahead_log.empty)
