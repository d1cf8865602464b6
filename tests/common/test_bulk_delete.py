from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import IntegrityError, connection, transaction
from django.db.models.signals import pre_delete
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cogsite.common.bulk_delete import delete_in_bulk
from cogsite.jobs.models import Job
from studies.models import Collection, Participant, Project, Study
from studies.projects.access import create_project
from studies.storage import deletion
from tests.support.builders import (
    Visitor,
    admin_url,
    make_images,
    make_sets,
    open_study,
    run_jobs,
    stored_files,
)
from tests.support.everything import make_everything


def all_rows():
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()
    }


def left_after(delete):
    with transaction.atomic():
        delete()
        connection.check_constraints()
        left = all_rows()
        transaction.set_rollback(True)
    return left


def test_leaves_the_rows_that_django_would(project, researcher):
    made = make_everything(project, "Mine")
    Visitor(open_study(make_sets(create_project(name="Other", owner=researcher), 2))).complete()
    before = all_rows()
    for model in (model for model in made if not isinstance(model, str)):
        rows = model.objects.filter(pk=made[model].pk)
        left = left_after(lambda rows=rows: delete_in_bulk(rows.all()))
        assert left == left_after(rows.all().delete), model
        assert left != before, model


def test_an_empty_selection_deletes_nothing(study):
    before = all_rows()
    delete_in_bulk(Study.objects.filter(pk__in=[]))
    assert all_rows() == before


def test_a_project_takes_its_jobs_with_it_and_a_worker_its_many_files(admin, project):
    before = stored_files()
    make_everything(project, "Mine")
    admin.post(admin_url(project, "delete"), {"post": "yes"})
    assert not Project.objects.exists() and stored_files() > before
    run_jobs()
    assert (Job.objects.count(), stored_files()) == (0, before)


def test_files_that_the_storage_could_not_delete_are_tried_again(admin, project, monkeypatch):
    def refuse(name):
        raise OSError("down")

    before = stored_files()
    admin.post(admin_url(make_images(project, 20), "delete"), {"post": "yes"})
    with monkeypatch.context() as outage:
        outage.setattr(default_storage, "delete", refuse)
        run_jobs()
    deletion.retry_deletions()
    assert Job.objects.get().state == "failed"
    Job.objects.update(finished_at=timezone.now() - deletion.PAUSE_AFTER_FAILURE)
    deletion.retry_deletions()
    run_jobs()
    assert stored_files() == before


def test_images_stored_just_before_their_job_is_stopped_go_too(project):
    def worker_finishes(instance, **_):
        late.stimuli.update(collection=instance, name="late")

    before = stored_files()
    doomed, late = make_images(project, 2), make_images(project, 1)
    pre_delete.connect(worker_finishes, sender=Collection)
    try:
        deletion.delete_with_files(doomed)
    finally:
        pre_delete.disconnect(worker_finishes, sender=Collection)
    assert stored_files() == before


def test_a_few_files_go_at_once(admin, project):
    before = stored_files()
    admin.post(admin_url(make_sets(project, 1), "delete"), {"post": "yes"})
    assert (Collection.objects.count(), Job.objects.count(), stored_files()) == (0, 0, before)


def test_images_that_a_study_shows_cannot_go(draft, triples):
    with pytest.raises(IntegrityError):
        delete_in_bulk(Collection.objects.filter(pk=triples.pk))
    assert [Path(image.source.path).exists() for image in triples.stimuli.all()] == [True] * 12


def test_a_study_takes_as_many_queries_with_more_answers(admin, project):
    def queries(participants):
        study = open_study(make_sets(project, 20))
        for _ in range(participants):
            Visitor(study).complete()
        with CaptureQueriesContext(connection) as made:
            admin.post(admin_url(study, "delete"), {"post": "yes"})
        assert not Study.objects.exists()
        assert not Participant.objects.exists()
        return len(made)

    # The first also looks up the content type.
    queries(0)
    assert queries(1) == queries(6)
