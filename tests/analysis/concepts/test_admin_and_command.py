import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from PIL import Image

from analysis.models import Analysis
from cogsite.errors import InputError
from cogsite.jobs.queues import REVISION
from studies.projects.access import Role, create_project
from studies.stimuli.images import store_stimulus
from studies.storage import files
from tests.support.builders import admin_url, encoded, make_sets, photograph, picture, run_jobs

SETTINGS = {"layer": "conv3_3", "context_percents": [10], "contexts": 1, "blur_sigma_px": 3, "seed": 5}
OPTIONS = ["--context-sizes", "10", "--seed", "5"]


def analyse(*arguments):
    call_command("analyse", *arguments, stdout=io.StringIO(), stderr=io.StringIO())


def download(admin, analysis, name):
    return admin.get(admin_url(analysis, "file", name)).getvalue()


@pytest.fixture
def photographs(project, tmp_path):
    collection = project.collections.create(name="Photographs")
    (tmp_path / "photographs").mkdir()
    (tmp_path / "photographs" / "credits.csv").write_text("file,credit\n")
    with files.storing(project.pk) as store:
        for index in range(2):
            image = Image.open(photograph(index)).convert("RGB").resize((300, 200))
            (tmp_path / "photographs" / f"{index}.png").write_bytes(source := encoded(image))
            place = {"collection": collection, "name": f"{index}.png"}
            store_stimulus(store, source=source, suffix=".png", image=image, **place).save()
    return collection


def test_concepts_in_the_admin_equal_the_commands(photographs, admin, tmp_path):
    assert admin_url(photographs, "concepts") in admin.get(photographs.get_absolute_url()).text
    admin.post(
        admin_url(photographs, "concepts"),
        {"stimulus": photographs.stimuli.first().pk, "regions": 2, "relu": "before"},
    )
    analysis = Analysis.objects.get()
    assert analysis.job.queue == REVISION
    run_jobs()
    assert "excluded_participants" not in Analysis.objects.get().summary
    options = ["--regions", "2", "--relu", "before"]
    analyse("concepts", tmp_path / "photographs" / "0.png", *options, "--out", tmp_path / "out")
    for name in ("dividends.csv", "shapley_values.csv", "strongest_concepts.png", "report.html"):
        assert download(admin, analysis, name) == (tmp_path / "out" / name).read_bytes()
    assert pd.read_csv(tmp_path / "out" / "shapley_values.csv")["contribution"].sum() == pytest.approx(1)
    assert not re.search(r'(src|href)="(?!data:)', (tmp_path / "out" / "report.html").read_text())
    assert analysis.get_absolute_url() in admin.get(photographs.get_absolute_url()).text


def test_kappa_equals_the_commands_and_runs_again_once_the_images_are_gone(photographs, admin, tmp_path):
    choice = {"images": f"{photographs.pk}:", "against": "blurred"}
    admin.post(admin_url(photographs, "marginals"), choice | SETTINGS)
    run_jobs()
    first = Analysis.objects.get()
    analyse("marginals", tmp_path / "photographs", "--blur", "3", *OPTIONS, "--out", tmp_path / "out")
    photographs.delete()
    admin.post(admin_url(first, "run_again"))
    run_jobs()
    expected = (tmp_path / "out" / "kappa.csv").read_bytes()
    assert [download(admin, analysis, "kappa.csv") for analysis in Analysis.objects.all()] == [expected] * 2
    assert first.summary["mean"]["difference"] < 0
    page = admin.get(admin_url(first, "report")).text
    assert "With 2 images" in page and "the two can disagree" in page
    assert "the unblurred images" in page


def test_kappa_starts_from_the_originals_of_sets(triples, admin):
    assert f'value="{triples.pk}:original" selected' in admin.get(admin_url(triples, "marginals")).text


def test_two_conditions_are_paired_over_the_sets_that_have_both(triples, admin):
    triples.sets.filter(name="scene 0").update(dropped=True)
    triples.stimuli.filter(name="1/cog_minus.png").update(dropped=True)
    choice = {"images": f"{triples.pk}:cog_plus", "against": f"{triples.pk}:cog_minus"}
    admin.post(admin_url(triples, "marginals"), choice | SETTINGS)
    run_jobs()
    analysis = Analysis.objects.get()
    assert (analysis.summary["paired"], analysis.summary["labels"]) == (True, ["cog_plus", "cog_minus"])
    assert set(pd.read_csv(io.BytesIO(download(admin, analysis, "images.csv")))["image"]) == {
        "scene 2",
        "scene 3",
    }
    assert "more than once" in analysis.summary["warnings"][1]


def test_the_command_pairs_the_folders_that_revise_writes(tmp_path):
    for index, name in enumerate(["cat", "dog"]):
        (tmp_path / name).mkdir()
        for condition in ("cog_plus", "original"):
            (tmp_path / name / f"{condition}.png").write_bytes(picture(index))
    first, second = tmp_path.glob("*/cog_plus.png"), sorted(tmp_path.glob("*/original.png"), reverse=True)
    analyse("marginals", *first, "--against", *second, "--paired", *OPTIONS, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["labels"] == ["cog_plus", "original"]
    # Equal pictures differ by nothing only if each was measured in its partner's contexts.
    assert (pd.read_csv(tmp_path / "out" / "tau.csv")["difference"] == 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["marginals", "a.png"], "has 1"),
        (["marginals", "a.png", "b.png", "--context-sizes", "80"], "from 1 to 50"),
        (
            ["marginals", "a.png", "b.png", "--against", "a.png", "c.png", "--paired"],
            "No partner: “b” and “c”",
        ),
        (["concepts", "missing.png"], "Cannot read"),
        (["concepts", "a.png", "--device", "abacus"], "no device"),
    ],
)
def test_the_command_explains_what_it_refuses(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, name in enumerate("abc"):
        (tmp_path / f"{name}.png").write_bytes(picture(index))
    with pytest.raises(InputError, match=message):
        analyse(*arguments, "--out", "out")


def test_viewers_start_nothing_and_nothing_crosses_projects(triples, project, researcher, admin, client):
    elsewhere = make_sets(create_project(name="Other", owner=researcher), 2)
    own = f"{triples.pk}:original"
    for against, message in [(f"{elsewhere.pk}:original", "Select a valid choice"), (own, "two different")]:
        page = admin.post(admin_url(triples, "marginals"), {"images": own, "against": against} | SETTINGS)
        assert message in page.text
    foreign = {"stimulus": elsewhere.stimuli.first().pk, "regions": 4, "relu": "after"}
    assert "Select a valid choice" in admin.post(admin_url(triples, "concepts"), foreign).text
    viewer = User.objects.create_user("viewer")
    client.force_login(viewer)
    assert client.get(admin_url(triples, "marginals")).status_code == 404
    project.memberships.create(user=viewer, role=Role.VIEWER)
    assert [client.post(admin_url(triples, page)).status_code for page in ("concepts", "marginals")] == [
        403,
        403,
    ]
    assert not Analysis.objects.exists()


def test_the_web_process_loads_no_heavy_library():
    code = (
        "import sys, cogsite.wsgi, cogsite.urls; assert 'analysis.concepts.admin' in sys.modules;"
        "print(sorted({'torch', 'cv2', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
