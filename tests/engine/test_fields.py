import numpy as np
import pytest
import torch
from torch.nn import functional as F

from revision.engine.editing.cones import masked_cones, spread
from revision.engine.editing.edges import canny_edges
from revision.engine.editing.resizing import to_tensor, upsample_fields
from revision.engine.optimising.optimiser import PooledAdam, likeness
from revision.engine.recipe import Recipe


def spread_one(edges, row, column):
    coefficients = torch.zeros(1, 12, 14, device=edges.device)
    coefficients[0, row, column] = 1
    return spread(coefficients[None], masked_cones(edges, 24)[None])[0, 0].atanh().cpu().numpy()


@pytest.fixture
def no_edges(device):
    return torch.zeros(96, 112, dtype=torch.bool, device=device)


@pytest.fixture
def sky_over_field():
    image = np.full((96, 112, 3), (120, 170, 230), dtype=np.uint8)
    image[48:] = (60, 110, 30)
    return image


def test_a_coefficient_spreads_as_a_cone_over_the_local_coverage(no_edges):
    y, x = np.indices((96, 112))
    cones = {
        (row, column): (1 - np.hypot(y - 8 * row - 3.5, x - 8 * column - 3.5) / 24).clip(0)
        for row, column in np.ndindex(12, 14)
    }
    for centre in [(5, 8), (0, 13)]:
        expected = cones[centre] / sum(cones.values())
        np.testing.assert_allclose(spread_one(no_edges, *centre), expected, atol=1e-6)


def test_equal_coefficients_give_no_vignette_and_no_specks(cat, device):
    edges = torch.from_numpy(canny_edges(cat[:96, :112], Recipe(edge_threshold=10))).to(device)
    assert edges.float().mean() > 0.1
    field = spread(torch.full((1, 1, 12, 14), 0.5, device=device), masked_cones(edges, 24)[None])
    np.testing.assert_allclose(field.cpu(), np.tanh(0.5), atol=1e-5)


@pytest.mark.parametrize("slope", [0, 1, -1])
def test_an_edge_hides_what_lies_behind_it(no_edges, slope):
    y, x = np.indices((96, 112))
    past_edge = x - 54 - slope * (y - 44)
    edges = torch.from_numpy(past_edge == 0).to(no_edges.device)
    masked, free = spread_one(edges, 5, 5), spread_one(no_edges, 5, 5)
    assert masked[past_edge > 0].sum() < 0.05 * free[past_edge > 0].sum()
    assert masked[past_edge < -3].sum() > free[past_edge < -3].sum()


def test_edges_are_found_at_the_horizon_only(sky_over_field):
    edges = canny_edges(sky_over_field, Recipe())
    assert edges[46:50].any(0).all()
    assert not edges[:46].any() and not edges[50:].any()


def test_upsampled_field_changes_at_the_sharp_edge(device):
    image = np.full((192, 192, 3), 30, dtype=np.uint8)
    image[:, 98:] = 220
    display = to_tensor(image, device)
    wanted = torch.where(display[:1] > 0.5, 0.5, -0.5)
    fields, working = F.avg_pool2d(wanted, 4), F.avg_pool2d(display, 4)
    enlarged = F.interpolate(fields[None], scale_factor=4, mode="bilinear")[0]
    assert (enlarged - wanted).abs().max() > 0.3
    assert (upsample_fields(fields, working, display, 4) - wanted).abs().max() < 0.03


def test_noisy_gradients_move_each_region_as_one(sky_over_field, device):
    gradient = torch.randn(1, 12, 14, generator=torch.Generator().manual_seed(0)).to(device)
    gradient[:, :6] += 1
    gradient[:, 6:] -= 1
    step = PooledAdam(likeness(sky_over_field, Recipe(), device)[None], step_size=1).step(gradient[None])[0]
    sky, field = step[0, :6], step[0, 6:]
    assert sky.max() < -0.5 and field.min() > 0.5
    assert sky.std() < 0.05 and field.std() < 0.05
