from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from revision.engine.conditions import CONDITIONS
from revision.engine.marginals.losses import count_used, losses
from revision.engine.marginals.mean_image import mean_image
from revision.engine.recipe import Recipe, RevisionError
from revision.engine.results import Measures


@pytest.fixture(scope="module")
def made(revise, make_reviser, cat):
    return revise(make_reviser(steps=4, marginals_per_context=98), cat, CONDITIONS)


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [("within_context_size", [(1 + 10) / 2, -(4 + 40) / 2]), ("over_all_pairs", [1.5, -155 / 6])],
)
def test_losses_average_the_smallest_and_the_largest_marginals(ranking, expected):
    recipe = Recipe(ranking=ranking, smallest_share=0.2)
    values = torch.tensor([[[1.0, 5, 2, 4, 3], [50, 10, 30, 20, 40]]], requires_grad=True)
    both = losses(values, recipe)
    assert both[0].tolist() == pytest.approx(expected)
    both.sum().backward()
    assert values.grad.count_nonzero() == count_used(values, (1, 1), recipe) == 8
    assert count_used(values, (0, -1), recipe) == 6


def test_each_condition_lowers_its_own_loss_and_loss1_sets_the_pairs_apart(made):
    measures = {name: result.measures for name, result in made.items()}
    assert {name: each.flags(name, 2) for name, each in measures.items()} == {name: [] for name in CONDITIONS}
    assert measures["aesthetic"].loss1_after < 0.9 * measures["cog_plus"].loss1_after
    assert measures["aesthetic"].loss2_after < measures["weakened"].loss2_after
    assert measures["weakened"].loss1_after < measures["weakened"].loss1_before
    assert not np.array_equal(made["weakened"].image, made["cog_minus"].image)


def test_control_looks_like_cog_plus_overall(made, cat):
    def look(image):
        image = image.astype(np.float32) / 255
        luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        detail = luma - cv2.GaussianBlur(luma, (0, 0), 3)
        return np.array(
            [cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 1].mean(), luma.mean(), luma.std(), detail.std()]
        )

    wanted = look(made["cog_plus"].image)
    assert np.abs(look(cat) / wanted - 1).min() > 0.03
    np.testing.assert_allclose(look(made["control"].image), wanted, rtol=0.01)


def test_control_treats_equal_things_alike_wherever_they_are(revise, make_reviser, cat):
    scene = np.full((200, 300, 3), (40, 70, 30), dtype=np.uint8)
    scene[:, 150:] = (220, 230, 250)
    scene[60:140, 30:110] = scene[60:140, 190:270] = cat[100:180, 140:220]
    results = revise(make_reviser(pooling_reach_px=16), scene, ["cog_plus", "control"])
    plus, control = (
        np.abs(r.image[70:130, 40:100] - r.image[70:130, 200:260].astype(int)) for r in results.values()
    )
    assert control.max() <= 1 < plus.mean()
    assert results["control"].measures.difference > 2


def test_flags_name_a_faint_edit_a_loss_that_rose_and_a_control_that_missed():
    fine = Measures(5, 6, -20, -22, curve=[], difference=9, marginals=1, optimise_seconds=1)
    assert fine.flags("cog_plus", 2) == fine.flags("aesthetic", 2) == fine.flags("control", 2) == []
    for measures, condition, reason in [
        (fine, "cog_minus", "wrong way"),
        (fine, "weakened", "wrong way"),
        (replace(fine, loss1_after=8), "aesthetic", "wrong way"),
        (replace(fine, loss2_after=np.nan), "cog_plus", "wrong way"),
        (replace(fine, difference=1.9), "control", "barely differs"),
        (replace(fine, match={"contrast": (0.1, 0.2, 0.15)}), "control", "contrast"),
    ]:
        (flag,) = measures.flags(condition, 2)
        assert reason in flag


def test_mean_image_keeps_the_layout_and_tops_up_a_short_list():
    dawn = np.zeros((40, 60, 3), dtype=np.uint8)
    dawn[:20] = 200
    mean = mean_image([dawn, np.full((90, 30, 3), 100, dtype=np.uint8)] * 10)
    assert (mean[:100] == 150).all() and (mean[-100:] == 50).all()
    assert mean_image([dawn])[-1, 0].tolist() == [
        round(0.95 * 255 * value) for value in (0.485, 0.456, 0.406)
    ]


def test_a_patch_that_equals_its_baseline_adds_nothing(revise, make_reviser):
    teal = np.full((80, 80, 3), (20, 160, 170), dtype=np.uint8)

    def loss2(baseline, **options):
        return revise(make_reviser(baseline=baseline, steps=1), teal, **options)[
            "cog_plus"
        ].measures.loss2_before

    assert loss2("mean_colour") < -5
    assert loss2("mean_image", mean_image=255 - teal) < -5
    assert loss2("mean_image", mean_image=teal) == 0
    assert loss2("blurred") > -0.05
    with pytest.raises(RevisionError, match="needs the mean image"):
        loss2("mean_image")
