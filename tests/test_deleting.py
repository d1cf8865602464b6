import json
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from cogsite.deleting import delete_in_bulk
from cogsite.jobs.models import Job
from studies import files
from studies.access import create_project
from studies.models import Collection, Participant, Project, Study
from tests.builders import Visitor, admin_url, make_sets, open_study, run_jobs
from tests.everything import make_everything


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


def stored():
    return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}


def test_a_project_takes_its_jobs_with_it_and_a_worker_its_many_files(admin, project):
    before = stored()
    make_everything(project, "Mine")
    admin.post(admin_url(project, "delete"), {"post": "yes"})
    assert not Project.objects.exists() and stored() > before
    # A backup finds its files by this pattern.
    assert not files.NAME.search(json.dumps(Job.objects.get().parameters))
    run_jobs()
    assert (Job.objects.values_list("state", "parameters").get(), stored()) == (("done", {}), before)


def test_a_few_files_go_at_once(admin, project):
    before = stored()
    admin.post(admin_url(make_sets(project, 1), "delete"), {"post": "yes"})
    assert (Collection.objects.count(), Job.objects.count(), stored()) == (0, 0, before)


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
