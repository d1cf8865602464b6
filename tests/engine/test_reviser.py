from dataclasses import replace

import numpy as np
import pytest

from revision.engine.conditions import CONDITIONS
from revision.engine.optimising import batch
from revision.engine.recipe import Recipe, RevisionError, make_recipe
from revision.engine.reviser import Reviser


@pytest.fixture(scope="module")
def quick(make_reviser):
    return make_reviser()


@pytest.mark.parametrize("backbone", ["vgg16", "resnet18"])
def test_default_triple_is_ordered_by_loss2(revise, backbone, cat, weights_dir, device):
    reviser = Reviser(make_recipe(backbone=backbone), device=device.type, weights_dir=weights_dir)
    plus, minus = revise(reviser, cat).values()
    assert plus.measures.loss2_before == minus.measures.loss2_before < 0
    assert plus.measures.response_change > 0.05
    assert minus.measures.response_change < -0.05
    for result, sign in ((plus, 1), (minus, -1)):
        assert (result.image.shape, result.image.dtype) == (cat.shape, np.uint8)
        assert result.measures.difference == pytest.approx(np.abs(result.image - cat.astype(int)).mean())
        assert 4 < result.measures.difference < 30
        steps, _, loss2 = np.transpose(result.measures.curve)
        assert steps.tolist() == [0, 1, 2, 3]
        assert (sign * np.diff(loss2) < 0).all()
        assert np.isfinite(result.maps.marginals).all()


@pytest.mark.parametrize("condition", ["cog_minus", "weakened", "control"])
def test_result_repeats_whatever_else_is_requested_or_came_before(revise, quick, cat, condition):
    together = revise(quick, cat, CONDITIONS)[condition]
    revise(quick, cat[::-1])
    alone = revise(quick, cat, [condition])[condition]
    assert np.array_equal(alone.image, together.image)
    assert alone.measures.curve == together.measures.curve


@pytest.mark.parametrize("change", [{"seed": 2}, {"content_hash": "dog"}])
def test_seed_and_hash_change_the_result(revise, quick, cat, change):
    first, second = revise(quick, cat), revise(quick, cat, **change)
    assert not np.array_equal(first["cog_plus"].image, second["cog_plus"].image)


def test_counts_the_marginals_it_optimised_on_and_checks_on_other_contexts(
    revise, make_reviser, cat, monkeypatch
):
    optimised, checked, real = [], [], batch.marginals

    def record(network, images, sample, *args, **options):
        values = real(network, images, sample, *args, **options)
        (optimised if values.requires_grad else checked).append((sample.contexts, values.numel()))
        return values

    monkeypatch.setattr(batch, "marginals", record)
    results = revise(make_reviser(steps=3, marginals_per_context=500), cat, CONDITIONS)
    assert sum(result.measures.marginals for result in results.values()) == sum(n for _, n in optimised)
    # Four losses, of which two share their first step.
    assert len(optimised) == 4 * 3 - 1
    assert checked
    assert not any(seen.equal(fresh) for seen, _ in optimised for fresh, _ in checked)


@pytest.mark.parametrize("shape", [(32, 32), (33, 390), (1024, 86)])
def test_tiny_and_elongated_images_keep_their_shape(revise, quick, cat, shape):
    image = np.tile(cat, (4, 1, 1))[: shape[0], : shape[1]]
    plus, minus, control = revise(quick, image, ["cog_plus", "cog_minus", "control"]).values()
    assert plus.image.shape == minus.image.shape == control.image.shape == image.shape
    assert plus.measures.response_change > 0 > minus.measures.response_change


@pytest.mark.parametrize("level", [0, 128, 255])
def test_grey_stays_grey(revise, quick, level):
    for result in revise(quick, np.full((40, 60, 3), level, dtype=np.uint8), CONDITIONS).values():
        assert not np.ptp(result.image, axis=2).any()
        assert np.isfinite(result.measures.curve).all()


def test_progress_rises_to_one(revise, quick, cat):
    shares = []
    revise(quick, cat, on_progress=shares.append)
    assert shares == sorted(set(shares))
    assert len(shares) > 4 and shares[0] > 0 and shares[-1] == 1


def test_cancelling_leaves_the_reviser_usable(revise, quick, cat):
    def cancel(share):
        if share > 0.2:
            raise InterruptedError

    expected = revise(quick, cat)["cog_plus"].image
    with pytest.raises(InterruptedError):
        revise(quick, cat, on_progress=cancel)
    assert np.array_equal(revise(quick, cat)["cog_plus"].image, expected)


def test_bad_input_is_refused(revise, quick, cat):
    for image, conditions, reason in [
        (cat[:20, :20], ["cog_plus"], "too small"),
        (cat[..., 0], ["cog_plus"], "8-bit RGB"),
        (cat / 255, ["cog_plus"], "8-bit RGB"),
        (cat, ["prettier"], "Unknown condition 'prettier'"),
        (cat, [], "at least one"),
    ]:
        with pytest.raises(RevisionError, match=reason):
            revise(quick, image, conditions)


@pytest.mark.parametrize("name", ["tpu", "cuda:99", ""])
def test_unknown_device_lists_the_real_ones(name):
    with pytest.raises(RevisionError, match=r"Choose from: auto.*cpu"):
        Reviser(Recipe(), device=name)


def test_zero_strength_gives_back_the_photograph(revise, make_reviser, cat):
    for result in revise(make_reviser(strength=0), cat, CONDITIONS).values():
        assert np.array_equal(result.image, cat)
        assert result.measures.response_change == 0


def test_strength_sets_the_size_of_the_edit_and_steps_do_not(revise, make_reviser, cat):
    usual, longer, gentle = (
        revise(make_reviser(**settings), cat, ["cog_plus"])["cog_plus"].measures
        for settings in ({}, {"steps": 20}, {"strength": 0.15})
    )
    assert longer.difference == pytest.approx(usual.difference, rel=0.25)
    assert gentle.difference == pytest.approx(usual.difference / 3, rel=0.25)
    assert [step for step, *_ in longer.curve] == [0, 3, 6, 9, 12, 15, 18, 20]


def test_plain_sky_stays_plain_beside_an_object_and_at_the_border(revise, cat, weights_dir, device):
    scene = np.full((400, 600, 3), (130, 170, 220), dtype=np.uint8)
    scene[150:330, 200:420] = cat[60:240, 130:350]
    sky = np.ones(scene.shape[:2], dtype=bool)
    sky[144:336, 194:426] = False

    def unevenness(recipe):
        results = revise(Reviser(recipe, device=device.type, weights_dir=weights_dir), scene).values()
        return max(np.ptp(np.percentile(r.image[sky], [0.5, 99.5], axis=0), axis=0).max() for r in results)

    pooled = Recipe(backbone="resnet18")
    assert unevenness(pooled) <= 6 < unevenness(replace(pooled, pooling_reach_px=1))


def test_marginal_map_shows_where_the_object_is_and_what_was_not_measured(revise, make_reviser):
    scene = np.full((280, 280, 3), (124, 116, 104), dtype=np.uint8)
    scene[40:120, 160:260] = (250, 20, 20)
    sizes = revise(make_reviser(steps=3, strength=0), scene, ["cog_plus"])["cog_plus"].maps.marginals
    assert np.isfinite(sizes).sum() == 3 * 49
    assert np.nanmin(sizes[2:6, 8:13]) > 2 * np.nanmax(sizes[8:])
