"""Delete rows and their files without holding up participants.

What one short transaction can delete goes at once. Anything larger moves into a hidden project, where no
page, link or token reaches it, and a worker removes that project batch by batch.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import CASCADE, SET_NULL, CharField, F, Model, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from cogsite.common.bulk_delete import batches_of, delete_in_bulk, dependants_of, fits_one_batch
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.models import Job
from cogsite.jobs.queues import JobKind, cancel_jobs_under, chore, retry
from studies.models import Block, Collection, Participant, Project, Stimulus, Study
from studies.storage import files

DELETE_ROWS = JobKind("delete_rows")
DELETE_FILES = JobKind("delete_files")
# A bucket takes a request for each file.
MAX_FILES_AT_ONCE = 50
FILES_PER_JOB = 2000
PAUSE_AFTER_FAILURE = timedelta(minutes=10)
# Longer than any import takes.
ABANDONED_AFTER = timedelta(days=1)


def delete_with_files(row: Model) -> None:
    discard(type(row)._default_manager.filter(pk=row.pk))


@transaction.atomic
def discard(rows: QuerySet[Any]) -> None:
    """They are gone for everyone once this commits. For participants or blocks, hold their study's lock."""
    _lock(rows)
    if not rows.exists():
        return
    hide = _HIDERS.get(rows.model)
    has_to_wait = rows.model in (Project, Collection) and any(each.exists() for each in _hidden_image_users())
    if hide is None or (not has_to_wait and fits_one_batch(rows)):
        _delete_now(rows, MAX_FILES_AT_ONCE)
        return
    cancel_jobs_under(rows)
    _enqueue(hide(rows))


@contextmanager
def staging() -> Iterator[Project]:
    """A hidden project, to fill in many transactions and empty in one. The files stay the caller's."""
    hidden = _hidden_project()
    try:
        yield hidden
    finally:
        with files.holding_deletions():
            for batch in batches_of(Project._base_manager.filter(pk=hidden.pk)):
                delete_in_bulk(batch)


@DELETE_ROWS.handler
def delete_rows(attempt: Attempt) -> None:
    """Each batch is committed with the jobs for its files, so another attempt just goes on."""
    project = Project._base_manager.filter(pk=attempt.job.parameters["project"])
    for rows in (*_hidden_image_users(), project):
        for batch in batches_of(rows):
            _delete_now(batch, 0)
    with attempt.finishing():
        attempt.job.delete()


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
    kinds = [DELETE_ROWS.name, DELETE_FILES.name]
    failed = Job.objects.filter(kind__in=kinds, state=Job.State.FAILED, finished_at__lt=due)
    if failed.exists():
        retry(failed)


@chore
def delete_abandoned() -> None:
    """What an import had staged when it was killed."""
    for hidden in Project._base_manager.filter(hidden_at__lt=timezone.now() - ABANDONED_AFTER):
        if not Job.objects.filter(subject=_subject(hidden)).exists():
            _enqueue(hidden)


def _lock(rows: QuerySet[Any]) -> None:
    """In the one order: a project, its studies, its collections."""
    selections = [rows]
    if rows.model is Project:
        selections += [model.objects.filter(project__in=rows) for model in (Study, Collection)]
    for each in selections:
        # A study's holder may be adding a row that names the project or a collection, and must get through.
        if each.model in (Project, Study, Collection):
            list(each.select_for_update(no_key=each.model is not Study).order_by("pk").values_list("pk"))


@transaction.atomic
def _delete_now(rows: QuerySet[Any], max_files_at_once: int) -> None:
    with files.holding_deletions() as names:
        delete_in_bulk(rows)
    if len(names) <= max_files_at_once:
        files.delete_on_commit(names)
        return
    # In parts, as the waiting jobs of release 0.2.0 have them.
    paths = [name.split("/") for name in names]
    shares = (paths[start : start + FILES_PER_JOB] for start in range(0, len(paths), FILES_PER_JOB))
    DELETE_FILES.enqueue_many("files", [("", {"paths": share}) for share in shares])


def _hidden_image_users() -> list[QuerySet[Any]]:
    """Deleted studies and revisions. The images that they name cannot go before they have."""
    hidden = Project._base_manager.exclude(hidden_at=None)
    return [
        Study._base_manager.filter(project__in=hidden),
        Stimulus.objects.filter(collection__project__in=hidden).exclude(parent=None),
    ]


def _enqueue(hidden: Project) -> None:
    DELETE_ROWS.enqueue(_subject(hidden), project=hidden.pk)


def _subject(hidden: Project) -> str:
    return f"hidden:{hidden.pk}"


def _hidden_project() -> Project:
    return Project.objects.create(hidden_at=timezone.now())


def _hidden_study() -> Study:
    hidden = _hidden_project()
    return Study.objects.create(project=hidden, state=Study.DELETED, slug=_subject(hidden))


def _retire(studies: QuerySet[Study], **fields: object) -> None:
    # No study's short name has a colon, so this frees theirs and takes none.
    slug = Concat(Value("deleted:"), "pk", output_field=CharField())
    studies.update(state=Study.DELETED, slug=slug, **fields)


def _detach(rows: QuerySet[Any], hidden: Project) -> None:
    """Other apps' rows that name these, such as reports and runs, would still be shown in the project."""
    for dependants, field, on_delete in dependants_of(rows):
        if dependants.model._meta.app_label == rows.model._meta.app_label:
            continue
        if on_delete is SET_NULL:
            dependants.update(**{field: None})
        elif hasattr(dependants.model, "project"):
            dependants.update(project=hidden)
        elif on_delete is CASCADE:
            delete_in_bulk(dependants)


def _hide_project(rows: QuerySet[Project]) -> Project:
    project = rows.get()
    _retire(project.studies.all())
    project.memberships.all().delete()
    rows.update(hidden_at=timezone.now())
    return project


def _hide_studies(rows: QuerySet[Study]) -> Project:
    hidden = _hidden_project()
    _detach(rows, hidden)
    _retire(rows, project=hidden)
    return hidden


def _hide_collections(rows: QuerySet[Collection]) -> Project:
    hidden = _hidden_project()
    _detach(rows, hidden)
    rows.update(project=hidden)
    return hidden


def _hide_blocks(rows: QuerySet[Block]) -> Project:
    study = _hidden_study()
    rows.update(study=study)
    return study.project


def _hide_participants(rows: QuerySet[Participant]) -> Project:
    study = _hidden_study()
    # Their trials still name the blocks. With no kind, they are in no count of a block's answers.
    rows.update(study=study, kind="", external_id=F("code"))
    return study.project


_HIDERS: dict[type[Model], Callable[[Any], Project]] = {
    Project: _hide_project,
    Study: _hide_studies,
    Collection: _hide_collections,
    Block: _hide_blocks,
    Participant: _hide_participants,
}
