import colorsys

import cv2
import numpy as np
import pytest
import torch
from scipy.special import expit, logit

from revision.engine.editing.edits import edit, to_hsv
from revision.engine.editing.resizing import to_array
from revision.engine.recipe import OPERATIONS, Recipe, make_recipe

PAPER = make_recipe(preset="paper")


def edited(image, device, recipe=PAPER, **amounts):
    fields = torch.tensor([float(amounts.get(name, 0)) for name in OPERATIONS], device=device)
    return edit(to_hsv(image, device)[None], fields[None, :, None, None], recipe)[0]


@pytest.fixture
def colour_cube():
    levels = np.array([0, 1, 2, 60, 127, 128, 200, 254, 255], dtype=np.uint8)
    return np.stack(np.meshgrid(levels, levels, levels), -1).reshape(27, 27, 3)


@pytest.mark.parametrize("recipe", [Recipe(), PAPER])
def test_zero_fields_give_back_the_input(colour_cube, device, recipe):
    assert np.array_equal(to_array(edited(colour_cube, device, recipe)), colour_cube)


@pytest.mark.parametrize("amount", [-1, 0, 1])
def test_gradients_are_finite_for_black_white_and_pure_colours(colour_cube, device, amount):
    fields = torch.full((4, 27, 27), float(amount), device=device, requires_grad=True)
    edit(to_hsv(colour_cube, device)[None], fields[None], Recipe()).square().sum().backward()
    assert fields.grad.isfinite().all()
    assert fields.grad.flatten(1).any(1).all()


@pytest.mark.parametrize("amount", [-0.9, 0.4])
def test_colour_operations_follow_the_papers_equations(colour_cube, device, amount):
    actual = edited(colour_cube, device, hue=amount, saturation=amount, brightness=-amount)
    expected = []
    for rgb in colour_cube.reshape(-1, 3) / 255:
        h, s, v = colorsys.rgb_to_hsv(*rgb)
        shifted = (h + 0.35 * amount) % 1, expit(logit(s) + 3 * amount), expit(logit(v) - 1.5 * amount)
        expected.append(colorsys.hsv_to_rgb(*shifted))
    np.testing.assert_allclose(actual.flatten(1).T.cpu(), expected, atol=1e-4)


@pytest.mark.parametrize("amount", [-0.5, 1])
def test_blur_moves_towards_or_away_from_a_gaussian(cat, device, amount):
    original = cat / 255
    expected = (original + amount * (cv2.GaussianBlur(original, (5, 5), 1.1) - original)).clip(0, 1)
    actual = edited(cat, device, blur=amount).permute(1, 2, 0).cpu()
    np.testing.assert_allclose(actual[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-4)


def test_blur_does_not_darken_the_border(device):
    flat = np.full((12, 16, 3), 200, dtype=np.uint8)
    assert np.array_equal(to_array(edited(flat, device, blur=1)), flat)


def test_fully_saturated_colour_fades_with_its_neighbours(device):
    blues = np.array([[[0, 100, 200], [10, 100, 200]]], dtype=np.uint8)
    pure, nearly = to_array(edited(blues, device, Recipe(), saturation=-0.7))[0, :, 0].astype(int)
    assert pure > 30
    assert 0 < nearly - pure < 20
