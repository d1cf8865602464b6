"""The paper's equations, against whole passes through torchvision's VGG-16."""

from itertools import combinations
from math import factorial

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from revision.engine.concepts.dividends import harsanyi_dividends, region_features, shapley_values
from revision.engine.concepts.marginal_sizes import MarginalMeter, draw_context, fc6_marginals
from revision.engine.concepts.network import load_network
from revision.engine.concepts.regions import region_grid, region_map
from revision.engine.concepts.settings import MarginalSettings
from revision.engine.concepts.subsets import features_of_subsets
from revision.engine.editing.resizing import to_tensor
from revision.engine.marginals.sampling import generator_for
from revision.engine.networks.backbones import normalise
from revision.engine.recipe import RevisionError

QUARTERS = range(4)


def subsets_of(regions):
    return [frozenset(subset) for size in range(len(regions) + 1) for subset in combinations(regions, size)]


def row(subset):
    return sum(1 << region for region in subset)


def shown(grid, subset):
    return np.isin(region_map(grid, width=224, height=224), list(subset))


def assert_same(actual, expected):
    assert np.linalg.norm(actual - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.fixture(scope="module")
def whole_passes(literal):
    return {subset: literal(shown((2, 2), subset)) for subset in subsets_of(QUARTERS)}


@pytest.fixture(scope="module")
def features(network, cat, device):
    return region_features(network, cat, (2, 2), device=device)


@pytest.fixture(params=[True, False], ids=["after the ReLU", "before it"])
def rectified(request):
    return request.param


@pytest.fixture
def f(whole_passes, rectified):
    return {subset: output.clip(min=0) if rectified else output for subset, output in whole_passes.items()}


@pytest.fixture
def dividends(features, rectified):
    return harsanyi_dividends(features, rectified=rectified)


def test_equation_1_defines_each_dividend_and_they_add_up_to_the_feature(f, dividends):
    for concept in f:
        alternating = sum((-1) ** len(concept - part) * f[part] for part in subsets_of(concept))
        assert_same(dividends[row(concept)], alternating)
    assert_same(dividends.sum(0), f[frozenset(QUARTERS)])


def test_equation_3_gives_the_shapley_values(f, dividends):
    for region, value in zip(QUARTERS, shapley_values(dividends), strict=True):
        terms = [
            factorial(3 - len(context)) * factorial(len(context)) * (f[context | {region}] - f[context])
            for context in subsets_of(set(QUARTERS) - {region})
        ]
        assert_same(value, sum(terms) / factorial(4))


def test_equation_4_makes_each_marginal_a_sum_of_dividends(f, dividends):
    for region in QUARTERS:
        for context in subsets_of(set(QUARTERS) - {region}):
            total = sum(dividends[row(part | {region})] for part in subsets_of(context))
            assert_same(total, f[context | {region}] - f[context])


def test_opposite_corners_of_twelve_regions_interact_and_sharing_work_is_exact(network, cat, device, literal):
    subsets, progress = [{0, 11}, {1, 2, 4, 7, 8, 9, 11}, {0}, {11}, set(), {1, 2, 4, 7}, set(range(12))], []
    image = normalise(to_tensor(cat, device)[None])[0]
    features = features_of_subsets(
        network,
        image=image,
        background=torch.zeros_like(image),
        regions=torch.from_numpy(region_map((3, 4), width=224, height=224)),
        subsets=torch.tensor([row(subset) for subset in subsets]),
        on_progress=progress.append,
    )
    for subset, output in zip(subsets[:2], features.cpu().numpy(), strict=False):
        assert_same(output, literal(shown((3, 4), subset)))
    corners, _, first, last, blank = features[:5].relu().cpu().numpy()
    assert np.linalg.norm(corners - first - last + blank) > 0.1 * np.linalg.norm(first - blank)
    assert progress == sorted(progress) and progress[-1] == pytest.approx(1)


def literal_marginals(literal, sample, layer, columns):
    context = sample.contexts[0].cpu().numpy()
    pixels = np.ones((8, 8), dtype=bool)
    before = literal(np.kron(context, pixels), layer).clip(min=0)
    norms = []
    for patch in sample.patches[0, columns].tolist():
        added = context.copy()
        added.flat[patch] = True
        norms.append(np.linalg.norm(literal(np.kron(added, pixels), layer).clip(min=0) - before))
    return norms


def test_marginals_at_fc6_equal_two_whole_passes(network, cat, device, literal):
    sample = draw_context(np.random.default_rng(0), 235, 32, device)
    fast = fc6_marginals(network, to_tensor(cat, device)[None], sample)[0, [0, 17, 31]]
    assert fast.tolist() == pytest.approx(literal_marginals(literal, sample, "fc6", [0, 17, 31]), rel=1e-3)


def test_each_row_of_a_measurement_has_its_own_context_size(cat, device, weights_dir, literal):
    meter = MarginalMeter(MarginalSettings(context_percents=(50, 5), seed=3), device, weights_dir)
    for size, norms in zip((39, 392), meter.measure(cat, "key", lambda: None), strict=True):
        sample = draw_context(generator_for(3, "key", f"contexts of {size}"), size, 128, device)
        assert sample.contexts.sum() == size and not sample.contexts.flatten()[sample.patches].any()
        assert norms[:1] == pytest.approx(literal_marginals(literal, sample, "conv3_3", [0]), rel=1e-2)


def test_a_weights_folder_without_fc6_says_which_file_to_put_there(tmp_path, device):
    save_file({"features.0.weight": torch.zeros(1)}, tmp_path / "vgg16.safetensors")
    with pytest.raises(RevisionError, match=r"Put model\.safetensors from timm/vgg16"):
        load_network(device, tmp_path)


def test_regions_follow_the_shape_of_the_image():
    assert region_grid(12, width=400, height=300) == (3, 4)
    assert region_grid(12, width=300, height=400) == (4, 3)
    assert region_grid(12, width=900, height=300) == (2, 6)
    assert region_map((2, 3), width=6, height=2).tolist() == [[0, 0, 1, 1, 2, 2], [3, 3, 4, 4, 5, 5]]
