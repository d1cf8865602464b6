import numpy as np
import torch

from revision.engine.marginals.sampling import draw_sample, generator_for


def draw(seed=0, grid=(28, 28), contexts=4, marginals=196):
    rng = np.random.default_rng(seed)
    return draw_sample(rng, grid, contexts=contexts, marginals=marginals, device=torch.device("cpu"))


def test_patches_are_distinct_and_outside_their_context():
    sample = draw(grid=(5, 7), contexts=200, marginals=1000)
    assert sample.patches.shape == (200, 18)
    assert not sample.contexts.flatten(1).gather(1, sample.patches).any()
    assert all(len(row.unique()) == 18 for row in sample.patches)


def test_context_sizes_cover_one_to_half_the_patches_evenly():
    sizes = draw(grid=(5, 7), contexts=34).contexts.sum((1, 2))
    assert sorted(sizes.tolist()) == sorted([*range(1, 18)] * 2)


def test_every_patch_is_measured_once_before_any_is_measured_twice():
    assert sorted(draw().patches.flatten().tolist()) == list(range(784))


def test_every_patch_is_equally_likely_to_be_shown():
    shown = torch.cat([draw(seed, (4, 4), marginals=4).contexts for seed in range(1000)]).float().mean(0)
    assert (shown - 4.5 / 16).abs().max() < 0.03


def test_seed_hash_and_purpose_each_change_the_stream():
    keys = [(1, "a", "x"), (2, "a", "x"), (1, "b", "x"), (1, "a", "y"), (-1, "a", "x"), (1, "a", "x")]
    assert len({generator_for(*key).random() for key in keys}) == 5
