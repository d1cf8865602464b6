import copy
import gc
import weakref

import numpy as np
import pytest
import torch

from revision.engine.conditions import CONDITIONS, DEFAULT_CONDITIONS
from revision.engine.networks.devices import running_on
from revision.engine.optimising import batch
from revision.engine.optimising.descent import Descent
from revision.engine.recipe import Recipe, RevisionError
from revision.engine.reviser import Original, Reviser

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def originals(cat):
    views = cat[::2, ::2], np.rot90(cat)[::3, ::3], cat[80:200, 130:250], cat[::-3, ::3]
    return [Original(view, str(number)) for number, view in enumerate(views)]


@pytest.fixture
def sizes(monkeypatch):
    """The number of photographs in each batch that was tried."""
    sizes, real = [], batch.Batch.__init__

    def record(self, photographs, *args):
        sizes.append(len(photographs))
        real(self, photographs, *args)

    monkeypatch.setattr(batch.Batch, "__init__", record)
    return sizes


def in_batches(reviser, size, originals, conditions=DEFAULT_CONDITIONS, **options):
    reviser.batch_size = size
    return reviser.revise(originals, conditions=conditions, seed=3, **options)


def assert_alike(firsts, seconds):
    for first, second in zip(firsts, seconds, strict=True):
        for one, other in zip(first.values(), second.values(), strict=True):
            differences = np.abs(one.image - other.image.astype(int))
            assert differences.max() <= 2 and differences.mean() < 0.3
            np.testing.assert_allclose(one.measures.curve, other.measures.curve, rtol=0.005)
            np.testing.assert_allclose(one.maps.marginals, other.maps.marginals, rtol=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {
            "backbone": "vgg16",
            "marginals_per_context": 24,
            "check_contexts": 1,
            "check_marginals_per_context": 8,
        },
        {"baseline": "blurred"},
        {"baseline": "mean_image", "ranking": "over_all_pairs", "contexts_per_step": 2},
    ],
)
def test_a_picture_is_the_same_alone_and_among_other_shapes(make_reviser, originals, sizes, cat, settings):
    reviser, originals = make_reviser(**settings), originals[:3]
    together, alone = (in_batches(reviser, size, originals, mean_image=cat[::-1] // 2) for size in (3, 1))
    assert sizes == [3, 1, 1, 1]
    assert_alike(together, alone)


def test_a_bad_photograph_and_a_panorama_do_not_hold_up_their_batch(make_reviser, originals, sizes, cat):
    mixed = [originals[0], Original(cat[:9, :9], "speck"), Original(cat[:40], "wide"), originals[1]]
    shares = []
    outcomes = in_batches(make_reviser(), 4, mixed, on_progress=shares.append)
    assert "too small" in str(outcomes[1])
    assert [outcomes[i]["cog_plus"].image.shape for i in (0, 2, 3)] == [
        mixed[i].image.shape for i in (0, 2, 3)
    ]
    assert sizes == [1, 2]
    assert shares == sorted(shares) and shares[-1] == 1


def limit_memory(monkeypatch, photographs, error):
    """Like a device, this also has no room while a failed batch's tensors are still held."""
    real, failed = batch.marginals, []

    def limited(network, images, *args, **options):
        if len(images) > photographs or any(tensor() is not None for tensor in failed):
            failed.append(weakref.ref(images))
            raise copy.copy(error)
        return real(network, images, *args, **options)

    monkeypatch.setattr(batch, "marginals", limited)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_halves_the_batch_and_goes_on(
    make_reviser, originals, sizes, monkeypatch, error
):
    reviser = make_reviser(steps=1)
    expected = in_batches(reviser, 4, originals, ["cog_plus"])
    limit_memory(monkeypatch, 1, error)
    assert_alike(in_batches(reviser, 4, originals, ["cog_plus"]), expected)
    assert sizes[1:] == [4, 2, 1, 1, 1, 1]
    assert reviser.batch_size == 1


def test_no_memory_for_one_photograph_is_explained_and_other_errors_are_not_hidden(
    make_reviser, originals, monkeypatch
):
    limit_memory(monkeypatch, 0, torch.OutOfMemoryError())
    for outcome in in_batches(make_reviser(), 2, originals[:2]):
        assert isinstance(outcome, RevisionError) and "ran out of memory" in str(outcome)
    limit_memory(monkeypatch, 0, RuntimeError("shapes do not match"))
    with pytest.raises(RuntimeError, match="shapes"):
        in_batches(make_reviser(), 2, originals[:2])


@needs_cuda
def test_a_gpu_in_half_precision_repeats_itself_and_agrees_with_the_cpu(originals, weights_dir):
    cpu, gpu = (Reviser(Recipe(), device=name, weights_dir=weights_dir) for name in ("cpu", "cuda"))
    first, second = (in_batches(gpu, 4, originals, CONDITIONS) for _ in range(2))
    assert all(
        np.array_equal(a[name].image, b[name].image) for a, b in zip(first, second, strict=True) for name in a
    )
    assert_alike(in_batches(gpu, 4, originals), in_batches(cpu, 1, originals))


@needs_cuda
def test_a_gpu_that_really_runs_out_of_memory_goes_on(originals, weights_dir):
    reviser = Reviser(Recipe(), device="cuda", weights_dir=weights_dir)
    expected = in_batches(reviser, 1, originals) * 8
    gc.collect()
    torch.cuda.empty_cache()
    # Blocks that long-lived tensors sit in stay reserved, and count towards the limit.
    allowed = torch.cuda.memory_reserved() + 1.5e9
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert_alike(in_batches(reviser, 32, originals * 8), expected)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert 1 < reviser.batch_size < 32


@needs_cuda
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_steps_never_wait_for_the_gpu(originals, weights_dir):
    reviser = Reviser(Recipe(), device="cuda", weights_dir=weights_dir)
    with running_on(reviser.device):
        photographs = reviser.batch_of([original.image for original in originals])
        descent = Descent(photographs, photographs.draw(np.random.default_rng(0).spawn(4), 3, 1, 280))
        torch.cuda.set_sync_debug_mode("error")
        try:
            path = descent.follow((1, 1), lambda: None)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert path.coefficients[3].isfinite().all()
