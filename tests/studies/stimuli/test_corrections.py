"""Replacing and deleting images, and renaming and downloading their collection."""

import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.urls import reverse

from cogsite.errors import InputError
from cogsite.jobs import queues
from revision.engine.recipe import make_recipe
from revision.runs import start_run
from studies import design
from studies.models import Participant, Slot, Stimulus
from studies.participation import marked_visits
from studies.participation.api import signed_tokens
from studies.participation.rehearsal import start_simulation
from studies.projects.access import Role
from studies.stimuli import corrections
from studies.stimuli.images import set_dropped
from studies.stimuli.uploads.importing import start_replacement
from studies.storage import files
from tests.support.builders import (
    Visitor,
    admin_url,
    make_images,
    make_sets,
    opened,
    picture,
    run_jobs,
    stored_files,
    upload,
)

NEW = picture("new")


def replace(admin, image, content=NEW):
    reply = admin.post(
        admin_url(image.collection, "replace_image", image.pk), {"file": upload("new.png", content)}
    )
    run_jobs()
    return reply


def delete(admin, image):
    return admin.post(admin_url(image.collection, "delete_image", image.pk), {"post": ""})


def exists(image):
    return Stimulus.objects.filter(pk=image.pk).exists()


def test_a_replacement_is_a_new_image_in_the_old_ones_place(admin, draft, triples):
    old = triples.stimuli.first()
    design.add_example(draft.blocks.last(), kind="practice", stimulus=old, by="")
    replace(admin, old)
    new = triples.stimuli.get(name=old.name)
    assert (new.set, new.condition, files.read(new.source.name)) == (old.set, old.condition, NEW)
    assert not exists(old)
    assert not old.display.storage.exists(old.display.name)
    assert draft.blocks.last().examples.get().stimulus == new
    assert (draft.changes.first().text, draft.changes.first().by) == (
        f"Replaced the image “{old}”.",
        "researcher",
    )
    assert "Remove that example first" in delete(admin, old.set.stimuli.first()).text


def test_a_bad_replacement_loses_nothing(admin, triples):
    old, before = triples.stimuli.first(), stored_files()
    replace(admin, old, b"no picture")
    assert (exists(old), triples.kept_sets.count(), stored_files()) == (True, 4, before)
    assert "This is not a JPEG" in admin.get(triples.get_absolute_url()).text


def test_rehearsals_go_with_the_image_and_test_visits_keep_their_answers(admin, study, triples):
    start_simulation(study=study, participants=1, by="")
    run_jobs()
    Visitor(
        study, **{"pass": signed_tokens.sign(study, signed_tokens.RehearsalToken(Participant.Kind.PREVIEW))}
    ).enrol()
    mark = marked_visits.mark(Visitor(study).complete().row, reason="Mine", by="")
    assert set(study.participants.values_list("kind", flat=True)) == {"simulated", "preview", "test"}
    replace(admin, triples.stimuli.first())
    mark.refresh_from_db()
    assert list(study.participants.all()) == [mark.participant]
    assert len(mark.answers) == 5
    visitor = Visitor(study).enrol()
    assert {visitor.image(number, place).status_code for number in range(2, 6) for place in range(3)} == {200}


def test_a_running_study_keeps_its_images_and_examples(admin, draft, triples, project):
    gold, spare = make_sets(project, 1, ("good", "bad")), triples.sets.last()
    design.add_example(draft.blocks.last(), kind="check", stimulus=gold.stimuli.first(), by="")
    start_simulation(study=draft, participants=1, by="")
    run_jobs()
    set_dropped(spare, True)
    visitor = Visitor(opened(draft)).enrol()
    set_dropped(triples.sets.first(), True)
    for image in (triples.stimuli.first(), gold.stimuli.last()):
        for reply in (replace(admin, image), delete(admin, image)):
            assert "Real participants have started “Pilot”" in reply.text
        assert exists(image)

    assert admin.post(admin_url(triples, "delete_set", spare.pk), {"post": ""}).status_code == 302
    assert triples.stimuli.count() == 9
    assert list(Slot.objects.values_list("pool", flat=True)) == ["real"] * 3
    assert list(draft.participants.all()) == [visitor.row]
    assert visitor.answer_all().finish().json()["outcome"]
    assert zipfile.ZipFile(io.BytesIO(admin.get(admin_url(draft, "archive")).getvalue())).testzip() is None


def test_a_study_that_freezes_before_the_worker_comes_keeps_the_old_image(study, triples):
    old = triples.stimuli.first()
    started = start_replacement(image=old, file=upload("new.png", NEW), by="")
    queues.cancel(triples.jobs)
    Visitor(study).enrol()
    queues.retry(triples.jobs)
    run_jobs()
    started.refresh_from_db()
    assert exists(old)
    assert "Real participants" in started.problems[0][1]


def test_a_first_enrolment_waits_for_a_deletion(study, triples, monkeypatch):
    visitor, real = Visitor(study), corrections.delete_in_bulk
    enrolled = threading.Event()

    def enrol():
        with closing(connection):
            visitor.enrol()
            enrolled.set()

    def slowly(rows):
        thread.submit(enrol)
        assert not enrolled.wait(1)
        real(rows)

    monkeypatch.setattr(corrections, "delete_in_bulk", slowly)
    with ThreadPoolExecutor(1) as thread:
        corrections.delete(triples.sets.first(), by="")
    shown = {pk for trial in visitor.row.trials.all() for pk in trial.stimuli}
    assert shown == set(triples.stimuli.values_list("pk", flat=True))


def test_a_set_is_kept_while_it_has_enough_images(admin, triples):
    row = triples.sets.first()
    delete(admin, row.stimuli.first())
    assert row in triples.kept_sets
    delete(admin, row.stimuli.first())
    assert row not in triples.kept_sets


def test_a_photograph_outlasts_its_revisions(project, triples):
    photograph = make_images(project, 1).stimuli.get()
    triples.sets.first().stimuli.update(parent=photograph)
    with pytest.raises(InputError, match="Delete that set first"):
        corrections.delete(photograph, by="")
    corrections.delete(triples.sets.first(), by="")
    corrections.delete(photograph, by="")
    assert not exists(photograph)


def test_a_run_with_no_set_yet_keeps_its_source_and_names_a_lost_photograph(admin, project):
    source = make_images(project, 1)
    runs = [start_run(source=source, recipe=make_recipe(backbone="resnet18", steps=1)) for _ in range(2)]
    assert "is being revised" in delete(admin, source.stimuli.get()).text
    queues.cancel(runs[0].output.jobs)
    listing = admin.get(reverse("admin:revision_run_changelist")).text
    assert all(each in listing for each in ("revised (2)", "Waiting, 0 of 1 done", "Cancelled, 0 of 1 done"))
    queues.cancel(runs[1].output.jobs)
    assert "uses these images" in admin.post(admin_url(source, "delete"), {"post": "yes"}).text

    delete(admin, source.stimuli.get())
    queues.retry(runs[0].output.jobs)
    run_jobs()
    assert "This photograph was deleted" in runs[0].output.jobs.get().error


def test_reports_of_one_name_differ_in_their_list(admin, project):
    for state in ("failed", "queued"):
        job = queues.JobKind("any").enqueue("")
        type(job).objects.filter(pk=job.pk).update(state=state)
        last = project.analyses.create(kind="scoring", title="Pilot", job=job)
    listing = admin.get(reverse("admin:analysis_analysis_changelist")).text
    assert all(each in listing for each in (f"Pilot (report {last.pk})", ">Failed<", ">Waiting<"))


def test_renaming(admin, triples):
    admin.post(admin_url(triples, "rename"), {"name": "Pets"})
    assert admin.post(admin_url(triples, "rename"), {"name": " "}).context["form"].errors
    triples.refresh_from_db()
    assert triples.name == "Pets"


def test_a_viewer_downloads_what_is_kept_or_all_with_the_dropped_apart(client, project):
    collection = make_sets(project, 2, ("a", "b"))
    make_images(project, 2).stimuli.update(collection=collection)
    set_dropped(collection.sets.last(), True)
    set_dropped(collection.stimuli.last(), True)
    viewer = User.objects.create_user("viewer")
    project.memberships.create(user=viewer, role=Role.VIEWER)
    client.force_login(viewer)
    url, page = admin_url(collection, "download"), client.get(collection.get_absolute_url()).text
    assert f'"{url}"' in page
    assert f'"{url}?dropped=true"' in page
    assert "Replace" not in page

    def names(**query):
        return set(zipfile.ZipFile(io.BytesIO(client.get(url, query).getvalue())).namelist())

    assert names() == {"scene 0/a.png", "scene 0/b.png", "0.png"}
    assert names(dropped="true") - names() == {
        "dropped/scene 1/a.png",
        "dropped/scene 1/b.png",
        "dropped/1.png",
    }
