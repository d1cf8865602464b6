"""Delete a project, study or collection: its rows at once, and its files by a worker if they are many."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from cogsite.deleting import delete_in_bulk
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind, chore, retry
from studies import files

DELETE_FILES = JobKind("delete_files")
# A bucket takes a request for each file.
MAX_FILES_AT_ONCE = 50
FILES_PER_JOB = 2000
PAUSE_AFTER_FAILURE = timedelta(minutes=10)


@transaction.atomic
def delete_with_files(row: Model) -> None:
    with files.holding_deletions() as names:
        delete_in_bulk(type(row)._base_manager.filter(pk=row.pk))
    if len(names) <= MAX_FILES_AT_ONCE:
        files.delete_on_commit(names)
        return
    # In parts, or a backup would take these for files to keep.
    paths = [name.split("/") for name in names]
    shares = (paths[start : start + FILES_PER_JOB] for start in range(0, len(paths), FILES_PER_JOB))
    DELETE_FILES.enqueue_many("files", [("", {"paths": share}) for share in shares])


@DELETE_FILES.handler
def delete_files(attempt: Attempt) -> None:
    for parts in attempt.job.parameters["paths"]:
        default_storage.delete("/".join(parts))
    with attempt.finishing():
        attempt.job.delete()


@chore
def retry_deletions() -> None:
    """No page is left to show these jobs, so nobody else would."""
    due = timezone.now() - PAUSE_AFTER_FAILURE
    failed = Job.objects.filter(kind=DELETE_FILES.name, state=Job.State.FAILED, finished_at__lt=due)
    if failed.exists():
        retry(failed)
