"""Batches are made tiny here, so that a few rows count as many."""

import io
from collections import Counter

import pytest
from django.apps import apps
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from analysis.models import Analysis, Dataset
from cogsite.backups.writing import write_backup
from cogsite.common import bulk_delete, locking
from cogsite.common.bulk_delete import delete_in_bulk
from cogsite.jobs import attempts, queues
from cogsite.jobs.models import Job
from revision import runs
from revision.models import Result, Run
from studies import design
from studies.copying import unpacking
from studies.copying.imports import start_import
from studies.copying.packing import write_archive
from studies.models import Block, Collection, Participant, Project, Response, Stimulus, Study, Trial
from studies.participation.rehearsal import start_simulation
from studies.storage import deletion
from tests.support.builders import (
    Visitor,
    admin_url,
    make_images,
    make_sets,
    open_study,
    run_jobs,
    stored_files,
    upload,
)
from tests.support.everything import make_everything
from tests.support.transactions import rows_written

BATCH = 20


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    monkeypatch.setattr(bulk_delete, "BATCH_ROWS", BATCH)
    monkeypatch.setattr(locking, "LONGEST_PAUSE_S", 0)


def delete(admin, row):
    assert admin.post(admin_url(row, "delete"), {"post": "yes"}).status_code == 302


def own_rows():
    models = (
        model for model in apps.get_models() if model._meta.app_label in ("studies", "revision", "analysis")
    )
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in (*models, Job)}


def answered(project, participants):
    study = open_study(make_sets(project, 10))
    return study, [Visitor(study).complete() for _ in range(participants)]


def test_each_kind_is_gone_at_once_and_in_the_end_leaves_what_one_transaction_would(admin, project):
    before = stored_files()
    made = make_everything(project, "Mine")
    for row, along in [
        (made[Study], [made[Participant], made[Analysis]]),
        (made[Collection], [made[Run], made[Result]]),
        (project, [made[Dataset]]),
    ]:
        with transaction.atomic():
            delete_in_bulk(type(row).objects.filter(pk=row.pk))
            expected = own_rows()
            transaction.set_rollback(True)
        pages = [admin_url(each, "change") for each in (row, *along)]
        assert {admin.get(page).status_code for page in pages} == {302}
        delete(admin, row)
        assert type(row)._base_manager.filter(pk=row.pk).exists()
        assert {admin.get(page).status_code for page in pages} == {404}
        assert not Dataset.objects.exclude(study=None).exists()
        run_jobs()
        assert own_rows() == expected
    assert stored_files() == before


@pytest.mark.parametrize("whole_project", [False, True])
def test_links_tokens_and_jobs_end_at_once_and_the_name_is_free(admin, project, researcher, whole_project):
    study, (finisher,) = answered(project, 1)
    visitor = Visitor(study).enrol()
    simulation = start_simulation(study=study, participants=1, by="")
    delete(admin, project if whole_project else study)
    assert Response.objects.exists()
    assert admin.get(study.entry_path).status_code == 404
    replies = [visitor.answer(1, {}), visitor.image(3, 0), visitor.finish(), finisher.finish()]
    assert [reply.status_code for reply in replies] == [404] * 4
    assert Job.objects.get(pk=simulation.pk).state == "cancelled"
    assert not admin.get(reverse("admin:studies_participant_changelist")).context["cl"].result_list
    assert open_study(make_sets(Project.objects.create(name="Next"), 1)).slug == study.slug


def test_no_transaction_grows_with_the_project(admin, project):
    answered(project, 8)
    assert Trial.objects.count() > 4 * BATCH
    with rows_written() as transactions:
        delete(admin, project)
        run_jobs()
    assert max(transactions) <= BATCH
    assert not Project._base_manager.exists()


def test_images_can_be_deleted_while_the_study_that_showed_them_waits(admin, project, monkeypatch):
    before = stored_files()
    study, _ = answered(project, 1)
    collection = study.blocks.last().collection
    delete(admin, study)
    monkeypatch.setattr(bulk_delete, "BATCH_ROWS", 2000)
    delete(admin, collection)
    attempts.run(Job.objects.latest("pk").pk)
    assert not Collection.objects.exists()
    run_jobs()
    assert (Project._base_manager.get(), Job.objects.count(), stored_files()) == (project, 0, before)


def test_a_deletion_outlives_its_workers_and_a_backup_meanwhile_is_whole(
    admin, project, monkeypatch, tmp_path
):
    def die_after_a_while(rows):
        if next(batches) % 7 == 0:
            delete_in_bulk(rows)
            raise Killed
        delete_in_bulk(rows)

    before, batches = stored_files(), iter(range(1, 1000))
    answered(project, 1)
    delete(admin, project)
    monkeypatch.setattr(deletion, "delete_in_bulk", die_after_a_while)
    deaths = 0
    while Job.objects.exists():
        try:
            run_jobs()
        except Killed:
            deaths += 1
            killed = Job.objects.get(state="running")
            run_jobs()
            assert not write_backup(tmp_path / f"{deaths}.zip").missing_files
            queues.requeue(Job.objects.filter(pk=killed.pk))
    assert deaths > 2
    assert (Project._base_manager.count(), stored_files()) == (0, before)


def test_a_new_rehearsal_replaces_a_large_one_at_once(draft):
    start_simulation(study=draft, participants=8, by="")
    run_jobs()
    trials = Trial.objects.count()
    with rows_written() as transactions:
        start_simulation(study=draft, participants=1, by="")
    assert max(transactions) < trials
    assert not draft.participants.exists()
    run_jobs()
    assert Participant.objects.get().study == draft
    assert Trial.objects.count() == trials / 8


def test_a_block_with_a_large_rehearsal_is_removed_at_once(draft):
    start_simulation(study=draft, participants=8, by="")
    run_jobs()
    trials = Trial.objects.count()
    design.remove_block(draft.blocks.get(kind="ranking"), by="")
    assert Trial.objects.count() == trials
    assert (draft.participants.count(), draft.blocks.count()) == (0, 2)
    run_jobs()
    assert (Trial.objects.count(), Block.objects.count(), Study._base_manager.get()) == (0, 2, draft)


@pytest.fixture
def archive(project):
    file = io.BytesIO()
    write_archive(open_study(make_sets(project, 40)), file)
    return upload("study.zip", file.getvalue())


def test_an_import_writes_its_images_in_batches(project, archive, monkeypatch):
    monkeypatch.setattr(unpacking, "ROWS_PER_TRANSACTION", BATCH)
    start_import(project=project, archive=archive, by="")
    with rows_written() as transactions:
        run_jobs()
    assert max(transactions) < 60
    assert [each.stimuli.count() for each in project.collections.all()] == [120, 120]
    assert Project._base_manager.get() == project


def test_what_a_killed_import_had_staged_is_never_shown_and_goes(admin, project, archive):
    before = stored_files()
    staging = deletion.staging()
    hidden = staging.__enter__()
    staged = make_images(hidden, 3)
    assert list(Project.objects.all()) == [project]
    deletion.delete_abandoned()
    assert not Job.objects.exists()
    Project._base_manager.filter(pk=hidden.pk).update(hidden_at=timezone.now() - deletion.ABANDONED_AFTER)
    for _ in range(2):
        deletion.delete_abandoned()
    assert Job.objects.count() == 1
    run_jobs()
    assert not Stimulus.objects.filter(collection=staged).exists()
    assert stored_files() == before
    staging.__exit__(None, None, None)


def test_a_long_run_is_queued_in_batches_and_keeps_its_photographs(admin, project, monkeypatch):
    monkeypatch.setattr(runs, "JOBS_PER_TRANSACTION", 10)
    source = make_images(project, 35)
    with rows_written() as transactions:
        output = runs.start_run(source=source).output
        while rest := output.jobs.filter(kind=runs.QUEUE_REST.name).first():
            attempts.run(rest.pk)
    assert max(transactions) < 15
    queued = Counter(job.parameters["photograph"] for job in output.jobs)
    assert queued == Counter(source.stimuli.values_list("pk", flat=True))
    assert "uses these images" in admin.post(admin_url(source, "delete"), {"post": "yes"}).text
