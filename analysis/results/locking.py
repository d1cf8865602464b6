"""The order of locks: a project, then its study, and only then reports, data sets and jobs."""

from cogsite.errors import InputError
from studies import design
from studies.models import Project, Study


def lock_owners(project_id: int, study_id: int | None) -> None:
    """Call this first in a transaction that adds or deletes a report or a data set.

    A new row takes a share of its project's lock on commit, which would be too late.
    """
    try:
        Project.objects.select_for_update(no_key=True).get(pk=project_id)
        if study_id:
            design.lock(study_id)
    except (Project.DoesNotExist, Study.DoesNotExist):
        raise InputError("Its project or study has just been deleted.") from None
