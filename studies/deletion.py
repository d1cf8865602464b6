"""Delete a project, study or collection: its rows at once, and its files by a worker if they are many."""

from django.db import transaction
from django.db.models import Model

from cogsite.deleting import delete_in_bulk
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind
from studies import files

DELETE_FILES = JobKind("delete_files")
# A bucket takes a request for each file.
MAX_FILES_AT_ONCE = 50


@transaction.atomic
def delete_with_files(row: Model) -> None:
    with files.holding_deletions() as names:
        delete_in_bulk(type(row)._base_manager.filter(pk=row.pk))
    if len(names) <= MAX_FILES_AT_ONCE:
        files.delete_on_commit(names)
    else:
        # In parts, or a backup would take these for files to keep.
        DELETE_FILES.enqueue("files", paths=[name.split("/") for name in names])


@DELETE_FILES.handler
def delete_files(attempt: Attempt) -> None:
    files.delete_now("/".join(parts) for parts in attempt.job.parameters["paths"])
    with attempt.finishing():
        Job.objects.filter(pk=attempt.job.pk).update(parameters={})
