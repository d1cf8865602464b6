import io
import os
import subprocess
import sys

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.test import Client
from PIL import Image

from cogsite.jobs import broker
from cogsite.jobs.models import Job
from revision import maps
from revision.engine.results import Maps
from revision.models import Run, Tryout
from revision.tryouts import run_like, start_tryout
from studies.models import Stimulus
from studies.projects.access import Role
from studies.storage import files
from tests.support.builders import admin_url, photograph, run_jobs


@pytest.fixture
def tryout(submit):
    photographs = {"a": photograph(0).read_bytes(), "b": photograph(2).read_bytes()}
    settings = {
        "strength": 0.7,
        "baseline": "mean_image",
        "conditions": ["cog_minus", "control"],
        "name": "Bold",
    }
    submit(photographs, **settings, **{"try": ""})
    return Tryout.objects.get()


def test_a_tryout_makes_no_stimuli_and_its_run_makes_the_same_pictures(tryout, admin):
    assert "Waiting for a worker" in admin.get(tryout.get_absolute_url()).text
    run_jobs()
    assert Stimulus.objects.count() == 2 and not Run.objects.exists()
    assert "Run on 2 photographs" in admin.get(tryout.get_absolute_url()).text
    admin.post(admin_url(tryout, "start_run"))
    run_jobs()
    output = Run.objects.get().output
    assert (output.name, output.run.recipe["strength"], output.stimuli.count()) == ("Bold", 0.7, 6)
    assert [result.condition for result in tryout.results.all()] == ["cog_minus", "control"]
    for result in tryout.results.all():
        stimulus = output.stimuli.get(name=f"a/{result.condition}.png")
        assert files.read(result.picture.name) == files.read(stimulus.display.name)
        page = admin.get(admin_url(output, "revision", stimulus.pk), follow=True)
        assert page.context["result"].figures["curve"] == result.figures["curve"]
    assert admin.get(admin_url(output.run, "again")).context["form"]["strength"].value() == 0.7


def test_trying_again_starts_from_the_last_settings(tryout, admin, form):
    shown = admin.get(admin_url(tryout, "again")).context["form"]
    assert [shown[name].value() for name in ("strength", "baseline", "hue_range")] == [
        0.7,
        "mean_image",
        None,
    ]
    other = Stimulus.objects.get(name="b.png")
    admin.post(admin_url(tryout, "again"), {**form, "photograph": other.pk, "strength": 0.01})
    run_jobs()
    latest = Tryout.objects.first()
    assert latest.photograph == other
    assert "A run would hold this set back" in admin.get(latest.get_absolute_url()).text


def test_a_tryout_says_that_hed_is_missing(submit, admin, settings, tmp_path):
    settings.COGSITE_WEIGHTS = str(tmp_path)
    url = submit({"a": photograph(0).read_bytes()}, preset="paper", **{"try": ""}).url
    run_jobs()
    page = admin.get(url).text
    assert "HED edges are missing" in page and "Run on" not in page
    assert "Open a revised picture" not in page


def test_only_members_see_results_and_only_editors_act(tryout, project):
    run_jobs()
    result, guest, client = tryout.results.first(), User.objects.create_user("guest"), Client()
    client.force_login(guest)
    pictures = [admin_url(result, "picture", name) for name in (*maps.NAMES, "revised")]
    pages = [tryout.get_absolute_url(), result.get_absolute_url()]
    assert {client.get(url).status_code for url in pages + pictures} == {404}
    project.memberships.create(user=guest, role=Role.VIEWER)
    assert {client.get(url).status_code for url in pages} == {200}
    assert all(Image.open(io.BytesIO(client.get(url).getvalue())).width > 100 for url in pictures)
    assert client.get(admin_url(result, "picture", "other")).status_code == 404
    assert {client.post(admin_url(tryout, page)).status_code for page in ("start_run", "again")} == {403}


def test_deleting_a_tryout_takes_its_files_and_its_job(tryout, admin):
    run_jobs()
    names = [file.name for result in tryout.results.all() for file in (result.maps, result.picture)]
    assert len(names) == 4 and all(map(default_storage.exists, names))
    admin.post(admin_url(tryout, "delete"), {"post": "yes"})
    assert not any(map(default_storage.exists, names))
    assert not Job.objects.filter(subject=tryout.job_subject).exists()


def test_maps_are_drawn_in_the_legends_colours_after_storage():
    fields, edges = np.zeros((4, 8, 16)), np.eye(8, 16, dtype=bool)
    fields[2, :, :8], fields[2, :, 8:] = -1, 3
    stored = maps.unpack(maps.pack(Maps(fields, edges, np.array([[np.nan, 2]]))))
    for name, colours in {
        "hue": [maps.FIELD_COLOURS[1]] * 2,
        "brightness": [maps.FIELD_COLOURS[0], maps.FIELD_COLOURS[2]],
        "marginals": [maps.UNMEASURED_COLOUR, maps.MARGINAL_COLOURS[-1]],
        "edges": [(0, 0, 0), (255, 255, 255)],
    }.items():
        image = maps.draw(stored, name).convert("RGB")
        assert [image.getpixel((x, 7)) for x in (7, 8)] == colours


def test_the_pages_need_neither_torch_nor_opencv_nor_matplotlib():
    script = "import sys, django; django.setup(); import revision.admin, revision.tasks; print(*sys.modules)"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "cogsite.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment).split()
    assert "revision.maps" in loaded
    assert not {"torch", "cv2", "matplotlib"} & set(loaded)


def test_a_tryout_goes_ahead_of_a_run_that_was_started_before_it(tryout):
    run_jobs()
    first, second = run_like(tryout).output.jobs.order_by("pk")
    start_tryout(source=tryout.photograph.collection, recipe=tryout.settings, conditions=["cog_plus"], seed=1)
    later = Job.objects.latest("pk")
    broker.run_job(first.pk)
    assert list(Job.objects.filter(pk__gte=first.pk, state="done").order_by("finished_at")) == [later, first]
    assert Job.objects.get(state="queued") == second
