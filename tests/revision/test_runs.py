import io
import json

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from cogsite.jobs import attempts, queues
from revision import runs
from revision.engine import reviser
from revision.engine.conditions import CONDITIONS
from revision.engine.recipe import SETTINGS
from revision.models import Result, Run
from revision.runs import set_names
from studies import design
from studies.models import Stimulus
from studies.storage import files
from tests.support.builders import admin_url, encoded, photograph, picture, run_jobs


def small(index):
    return encoded(Image.open(photograph(index)).convert("RGB").reduce(3))


@pytest.fixture
def batches_of_four(monkeypatch):
    monkeypatch.setitem(reviser.BATCH_SIZES, "cpu", 4)
    monkeypatch.setitem(reviser.BATCH_SIZES, "cuda", 4)


def states(output):
    return [job.state for job in output.jobs.order_by("pk")]


@pytest.mark.parametrize("settings", [{}, {"preset": "paper", "edges": "canny"}])
def test_a_run_and_the_command_make_the_same_pictures_from_one_seed(
    admin, start, command, tmp_path, settings
):
    photographs = {"a": small(0), "b": small(1)}
    output = start(photographs, conditions=list(CONDITIONS), **settings)
    run_jobs()
    for name, data in photographs.items():
        (tmp_path / f"{name}.png").write_bytes(data)
    options = [f"--{name}={value}" for name, value in settings.items()]
    command(*sorted(tmp_path.glob("*.png")), "--out", tmp_path, "--variants", ",".join(CONDITIONS), *options)
    stimuli = output.sets.get(name="a").stimuli.all()
    assert {stimulus.condition for stimulus in stimuli} == {"original", *CONDITIONS}
    assert len({stimulus.content_hash for stimulus in stimuli}) == 6
    for stimulus in stimuli:
        assert files.read(stimulus.source.name) == (tmp_path / "a" / f"{stimulus.condition}.png").read_bytes()
        assert Image.open(stimulus.display).size == Image.open(tmp_path / "a.png").size
    assert admin.get(output.get_absolute_url()).text.count('class="set-images"') == 2 * 2
    recipe = stimuli.get(condition="cog_plus").recipe
    report = json.loads((tmp_path / "report.json").read_text())
    assert (recipe["seed"], recipe["settings"]) == (7, report["recipe"])
    assert report["marginals"] > 0
    assert report["optimise_seconds"] > 0


def test_the_form_sets_every_setting(start):
    values = {
        name: list(about["choices"])[-1] if "choices" in about else about["range"][0]
        for name, about in ((name, setting.metadata) for name, setting in SETTINGS.items())
    }
    assert start({"a": picture()}, **values).run.recipe == {"version": 2, **values}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"conditions": []}, "at least one condition"),
        ({"strength": 9}, "less than or equal to 3"),
        ({"contexts_per_step": 8, "marginals_per_context": 900}, "Take more steps"),
    ],
)
def test_bad_settings_come_back_with_the_reason(submit, fields, message):
    assert message in submit({"a": picture()}, **fields).text
    assert not Run.objects.exists()


def test_a_flagged_set_stays_out_of_studies_until_it_is_restored(start, admin):
    output = start({"cat": small(0), "night": encoded(Image.new("RGB", (64, 48)))})
    run_jobs()
    assert [row.name for row in output.kept_sets] == ["cat"]
    assert "cog_plus barely differs from the original" in admin.get(output.get_absolute_url()).text
    admin.post(admin_url(output, "drop"), {"set": output.sets.get(name="night").pk, "restore": ""})
    assert output.kept_sets.count() == 2
    flagged = Result.objects.filter(stimulus__set__name="night").first()
    assert "barely differs" in admin.get(flagged.get_absolute_url()).text


def test_cancelling_keeps_what_is_done_and_the_rest_can_follow(start, admin, monkeypatch):
    monkeypatch.setitem(reviser.BATCH_SIZES, "cuda", 1)
    output = start({"a": small(0), "b": small(2)})
    attempts.run(output.jobs.earliest("pk").pk)
    study = design.create_task_study("ranking", collection=output, name="Early", by="")
    assert "still arriving" in design.problems(study)[0]
    admin.post(admin_url(output, "cancel"))
    run_jobs()
    assert [row.name for row in output.sets.all()] == ["a"]
    assert design.problems(study) == []
    admin.post(admin_url(output, "retry"))
    run_jobs()
    assert [row.name for row in output.sets.all()] == ["a", "b"]


def test_one_message_revises_a_batch_and_bad_photographs_fail_alone(start, admin, batches_of_four):
    speck = picture(size=(1, 1))
    output = start({"a": speck, "b": small(0), "c": small(3), "d": small(1), "e": small(2)})
    default_storage.delete(Stimulus.objects.get(name="c.png").source.name)
    attempts.run(output.jobs.earliest("pk").pk)
    assert states(output) == ["failed", "done", "failed", "done", "queued"]
    assert output.jobs.earliest("pk").error.startswith("The image is too small")
    assert "too small" in admin.get(output.get_absolute_url()).text
    for name, index in (("b", 0), ("d", 1)):
        stored = Image.open(output.stimuli.get(name=f"{name}/original.png").source)
        assert np.array_equal(stored, Image.open(io.BytesIO(small(index))))
    assert Result.objects.count() == 4


def test_a_job_cancelled_in_mid_batch_leaves_no_set_and_no_files(
    start, batches_of_four, monkeypatch, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    output = start({"a": small(0), "b": small(1)})
    before, real = set(tmp_path.rglob("*.*")), runs.carry_out

    def cancel_the_first(*args):
        queues.cancel(output.jobs.filter(label="a"))
        return real(*args)

    monkeypatch.setattr(runs, "carry_out", cancel_the_first)
    attempts.run(output.jobs.earliest("pk").pk)
    assert states(output) == ["cancelled", "done"]
    assert [row.name for row in output.sets.all()] == ["b"]
    output.delete()
    assert before and set(tmp_path.rglob("*.*")) == before


def test_sets_never_share_a_name():
    assert set_names(["a.png", "a.jpg", "b.png", "a.png.png"]) == ["a.png", "a.jpg", "b", "a.png.png"]
