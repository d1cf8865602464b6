import json
import subprocess
import sys
from pathlib import Path

import pytest

from revision.engine.marginals.grid import grid_shape
from revision.engine.recipe import Recipe, RevisionError, make_recipe


def test_recipe_survives_json():
    recipe = make_recipe(backbone="resnet18", steps=7)
    assert (recipe.backbone, recipe.steps) == ("resnet18", 7)
    assert Recipe.from_dict(json.loads(json.dumps(recipe.to_dict()))) == recipe


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("preset", "vivid"),
        ("backbone", "alexnet"),
        ("version", 99),
        ("steps", 0),
        ("steps", 10**6),
        ("steps", 2.5),
        ("steps", "4"),
        ("steps", True),
        ("strength", float("nan")),
        ("glitter", 1),
    ],
)
def test_bad_setting_is_named(setting, value):
    with pytest.raises(RevisionError, match=setting):
        Recipe.from_dict(Recipe().to_dict() | {setting: value})


def test_a_chosen_setting_overrides_the_preset_and_is_listed_as_a_change():
    recipe = make_recipe(preset="paper", edges="canny", strength=None, hue_range=0.35)
    assert (recipe.baseline, recipe.ranking, recipe.edges) == ("mean_image", "over_all_pairs", "canny")
    assert recipe.changes() == {"edges": "canny"}
    assert make_recipe(preset="paper").edges == "hed"


@pytest.mark.parametrize("setting", [{"marginals_per_context": 400}, {"patches": 3136}])
def test_a_step_too_large_for_a_worker_is_refused(setting):
    with pytest.raises(RevisionError, match="more steps"):
        make_recipe(contexts_per_step=4, **setting)


def test_zero_steps_is_not_taken_for_the_default():
    with pytest.raises(RevisionError, match="steps"):
        make_recipe(steps=0)


def test_stored_recipe_is_not_completed_with_todays_defaults():
    settings = Recipe().to_dict()
    del settings["hue_range"]
    with pytest.raises(RevisionError, match=r"lacks.*hue_range"):
        Recipe.from_dict(settings)


@pytest.mark.parametrize(
    ("width", "height", "grid"), [(500, 500, (28, 28)), (1024, 683, (23, 34)), (86, 1024, (97, 8))]
)
def test_grid_keeps_the_proportions(width, height, grid):
    assert grid_shape(width=width, height=height, patches=784) == grid


@pytest.mark.parametrize(
    ("width", "height", "reason"),
    [(1, 1, "small"), (31, 40, "small"), (0, 0, "small"), (1024, 40, "elongated")],
)
def test_unusable_size_is_refused(width, height, reason):
    with pytest.raises(RevisionError, match=f"too {reason}"):
        grid_shape(width=width, height=height, patches=784)


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (
            "revision.engine.results, revision.engine.marginals.grid, revision.engine.networks.hub",
            {"torch", "cv2", "django"},
        ),
        ("revision.engine.reviser", {"django", "huggingface_hub", "scipy", "pandas"}),
    ],
)
def test_imports_stay_light(modules, unwanted):
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2]).split()
    assert not unwanted & set(loaded)
