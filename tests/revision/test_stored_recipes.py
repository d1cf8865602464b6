"""A later release changes the recipe, and meets the runs and tryouts that this one stored."""

from dataclasses import dataclass, fields

import pytest
from django.urls import reverse

from cogsite.jobs.models import Job
from revision import models
from revision.engine import recipe
from revision.models import Result, Run, Tryout
from tests.api.conftest import Api
from tests.support.builders import admin_url, photograph, run_jobs


@dataclass(frozen=True, kw_only=True)
class WithNewSetting(recipe.Recipe):
    grain: float = recipe._between(0, 1, 0.5, "A setting that came later.")


@dataclass(frozen=True, kw_only=True)
class WithNextVersion(recipe.Recipe):
    version: int = recipe._one_of({recipe.Recipe.version + 1: "next"}, "The engine's version.")


@pytest.fixture(params=[WithNewSetting, WithNextVersion])
def upgrade(request, monkeypatch):
    def upgrade():
        for module in (recipe, models):
            monkeypatch.setattr(module, "Recipe", request.param)
        for setting in fields(request.param)[1:]:
            monkeypatch.setitem(recipe.SETTINGS, setting.name, setting)
        assert recipe.make_recipe().to_dict() != recipe.Recipe.__base__().to_dict()

    return upgrade


@pytest.fixture
def stored(submit, admin):
    submit({"a": photograph(0).read_bytes()}, strength=0.7, **{"try": ""})
    run_jobs()
    admin.post(admin_url(Tryout.objects.get(), "start_run"))
    return Run.objects.get(), Tryout.objects.get()


def assert_pages_open(admin, run, tryout):
    for row in (run.output, run.source, tryout, *Result.objects.all()):
        assert "strength 0.7" in admin.get(row.get_absolute_url()).text, row
    for model in ("run", "tryout", "result"):
        assert admin.get(reverse(f"admin:revision_{model}_changelist")).status_code == 200
    for plan in (run, tryout):
        assert admin.get(admin_url(plan, "again")).context["form"]["strength"].value() == 0.7


def test_old_pages_open_and_lead_to_a_new_run(stored, upgrade, admin, researcher, form):
    run, tryout = stored
    run_jobs()
    assert Result.objects.count() == 4
    upgrade()
    assert_pages_open(admin, run, tryout)
    assert Api(researcher).ok("get", f"runs/{run.pk}")["recipe"] == run.recipe
    admin.post(admin_url(run, "again"), {"source": run.source_id, **form})
    assert Run.objects.first().recipe.keys() == recipe.make_recipe().to_dict().keys()
    assert Run.objects.first().recipe["version"] == recipe.Recipe.version
    assert Run.objects.count() == 2


def test_old_settings_make_no_pictures_under_their_old_name(stored, upgrade, admin):
    run, tryout = stored
    upgrade()
    run_jobs()
    assert "another release" in run.output.jobs.get(state=Job.State.FAILED).error
    assert "another release" in admin.post(admin_url(tryout, "start_run"), follow=True).text
    assert Run.objects.count() == 1


def test_pages_open_with_a_setting_a_preset_and_a_network_that_are_gone(stored, admin):
    run, tryout = stored
    run_jobs()
    for model in (Run, Tryout):
        model.objects.update(recipe=run.recipe | {"grain": 0.5, "preset": "vivid", "backbone": "alexnet"})
    assert_pages_open(admin, run, tryout)
    assert "alexnet, preset vivid" in admin.get(run.get_absolute_url()).text
