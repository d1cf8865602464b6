"""Import an archive as a job, since decoding its images can take minutes."""

from typing import BinaryIO, cast

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind, chore
from studies.copying.unpacking import PROJECT_DELETED, Archive
from studies.models import Project
from studies.storage import deletion, files

IMPORT = JobKind("import_study")


def imports_of(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(kind=IMPORT.name, subject=_subject(project)).order_by("-pk")


def start_import(*, project: Project, archive: "File[bytes]", by: str) -> Job:
    """What can be checked without the images is refused at once."""
    name = Archive(cast(BinaryIO, archive)).name
    with files.storing(project.pk) as store:
        return IMPORT.enqueue(
            _subject(project), name, project=project.pk, archive=store(archive, ".zip"), by=by
        )


@IMPORT.handler
def import_archive(attempt: Attempt) -> None:
    parameters = attempt.job.parameters
    project = Project.objects.filter(pk=parameters["project"]).first()
    if project is None:
        raise InputError(PROJECT_DELETED)
    with (
        deletion.staging() as hidden,
        files.storing(project.pk) as store,
        default_storage.open(parameters["archive"]) as file,
    ):
        archive = Archive(cast(BinaryIO, file))
        staged = archive.stage(hidden, store, attempt.report)
        with attempt.finishing():
            parameters["study"] = archive.create_study(project, staged, by=parameters["by"]).pk
            attempt.job.save(update_fields=["parameters"])


@chore
def discard_used_archives() -> None:
    """A chore, because a job can also end without its handler: when its workers keep dying."""
    ended = Job.objects.filter(kind=IMPORT.name, parameters__has_key="archive")
    for job in ended.filter(state__in=set(Job.State) - set(Job.UNFINISHED)):
        default_storage.delete(job.parameters.pop("archive"))
        job.save(update_fields=["parameters"])


def _subject(project: Project) -> str:
    return f"project:{project.pk}"
