"""A study's lock, and the history that is written under it."""

from studies.models import Participant, Study


def lock(study: Study | int) -> Study:
    """The study as it is now. Enrolments and changes to it wait until this transaction ends.

    Take it before writing anything that belongs to the study, jobs included, and several by ascending id.
    With that one order, no two transactions can wait for each other.
    """
    return Study.objects.select_for_update().get(pk=study if isinstance(study, int) else study.pk)


def lock_for(participant: Participant) -> Study:
    """Lock the study and bring the participant up to date. Raises DoesNotExist for someone just erased."""
    study = lock(participant.study_id)
    # From the study's own, as a discarded rehearsal leaves it before its rows go.
    participant.refresh_from_db(from_queryset=study.participants.all())
    participant.study = study
    return study


def record(study: Study, text: str, by: str = "") -> None:
    study.changes.create(text=text, by=by)
