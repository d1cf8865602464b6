import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import load_file
from torch.nn import functional as F

from revision.engine.editing.resizing import to_tensor, to_working_size
from revision.engine.marginals.exact import marginals
from revision.engine.marginals.literal import literal_marginals
from revision.engine.marginals.sampling import Sample
from revision.engine.networks.backbones import load_backbone, normalise
from revision.engine.networks.weights import cache_dir
from revision.engine.recipe import BACKBONES


@pytest.fixture(params=BACKBONES)
def backbone(request):
    return request.param


@pytest.fixture
def network(backbone, weights_dir, device):
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield load_backbone(backbone, weights_dir).to(device)


def crops(photo, grid, count, device):
    height, width = grid[0] * 8, grid[1] * 8
    parts = [photo[90 * i :, 120 * i :][:height, :width] for i in range(count)]
    return torch.stack([to_tensor(part, device) for part in parts])


def sample_of(grid, patches, device, share=0.4):
    patches = torch.tensor(patches)
    shown = np.random.default_rng(0).random((len(patches), grid[0] * grid[1])) < share
    contexts = torch.from_numpy(shown).scatter(1, patches, False)
    return Sample(contexts.view(-1, *grid).to(device), patches.to(device))


@pytest.mark.parametrize("grid", [(5, 7), (7, 4), (2, 9)])
def test_every_patch_matches_the_literal_method(network, cat, device, grid):
    count = grid[0] * grid[1]
    sample = sample_of(grid, np.resize(np.arange(count), (3, -(-count // 3))), device, share=0.7)
    images = crops(cat, grid, 3, device)
    expected = literal_marginals(network, images, sample)
    torch.testing.assert_close(marginals(network, images, sample), expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("share", [0.002, 0.5])
def test_corners_and_middle_match_at_working_size(network, cat, device, share):
    image = to_tensor(to_working_size(cat, 784), device)[None]
    sample = sample_of((23, 34), [[0, 11 * 34 + 17, 23 * 34 - 1]], device, share)
    expected = literal_marginals(network, image, sample)
    torch.testing.assert_close(marginals(network, image, sample), expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("grid", [(5, 7), (7, 4)])
def test_gradients_match_the_literal_method(network, cat, device, grid):
    rows, columns = grid
    corners = [0, columns - 1, (rows - 1) * columns, rows * columns - 1]
    sample = sample_of(grid, [corners, [1, columns, 2 * columns + 2, 3 * columns - 1]], device)
    images = crops(cat, grid, 2, device).double().requires_grad_()
    weights = torch.arange(1, 9, device=device).view(2, 4)
    actual, expected = (
        torch.autograd.grad((method(network.double(), images, sample) * weights).sum(), images)[0]
        for method in (marginals, literal_marginals)
    )
    assert expected.abs().max() > 1
    torch.testing.assert_close(actual, expected, rtol=1e-7, atol=1e-9)


def test_patch_equal_to_the_baseline_has_no_marginal_and_a_finite_gradient(network, device):
    images = torch.tensor([0.485, 0.456, 0.406], device=device).view(1, 3, 1, 1).repeat(1, 1, 32, 32)
    values = marginals(network, images.requires_grad_(), sample_of((4, 4), [[0, 5]], device))
    values.sum().backward()
    assert values.max() < 1e-3
    assert images.grad.isfinite().all()


def test_backbone_is_the_start_of_torchvisions_network(network, backbone, weights_dir, cat, device):
    with torch.device("meta"):
        whole = torchvision.models.get_model(backbone).eval()
    weights = load_file((weights_dir or cache_dir()) / f"{backbone}.safetensors", device=str(device))
    whole.load_state_dict(weights, strict=False, assign=True)
    start = whole.features[:16] if backbone == "vgg16" else torch.nn.Sequential(*list(whole.children())[:5])
    images = crops(cat, (6, 8), 1, device)
    preset = torchvision.models.get_model_weights(backbone).IMAGENET1K_V1.transforms()
    expected = start(torchvision.transforms.functional.normalize(images, preset.mean, preset.std))
    torch.testing.assert_close(network(normalise(images)), expected, rtol=1e-4, atol=1e-3)


def test_any_baseline_matches_the_literal_method_and_so_does_its_gradient(network, cat, device):
    sample = sample_of((5, 7), [[0, 6, 17, 34], [3, 8, 28, 30]], device)
    inputs = [crops(photo, (5, 7), 2, device).double().requires_grad_() for photo in (cat, cat[::-1].copy())]
    actual, expected = (
        method(network.double(), inputs[0], sample, inputs[1]) for method in (marginals, literal_marginals)
    )
    torch.testing.assert_close(actual, expected, rtol=1e-7, atol=0)
    assert not actual.allclose(marginals(network, inputs[0], sample), rtol=0.01)
    gradients = (torch.autograd.grad(values.sum(), inputs) for values in (actual, expected))
    torch.testing.assert_close(*gradients, rtol=1e-7, atol=1e-9)


def test_skipping_unused_marginals_leaves_the_gradient_as_it_was(network, cat, device):
    sample = sample_of((5, 7), [[0, 6, 17, 20, 34], [3, 8, 9, 28, 30]], device)
    images = crops(cat, (5, 7), 2, device).double().requires_grad_()
    both = marginals(network.double(), images, sample, used=4), literal_marginals(network, images, sample)
    gradients = (torch.autograd.grad(values.topk(2).values.mean(), images) for values in both)
    torch.testing.assert_close(*gradients, rtol=1e-7, atol=1e-9)


def test_padding_to_a_larger_grid_changes_neither_marginals_nor_gradients(network, cat, device):
    sample = sample_of((4, 5), [[0, 4, 9, 15, 17, 19]], device)
    images = crops(cat, (4, 5), 1, device).double().requires_grad_()
    padded = Sample(
        F.pad(sample.contexts, (0, 2, 0, 1)),
        sample.patches // 5 * 7 + sample.patches % 5,
        F.pad(torch.zeros_like(sample.contexts), (0, 2, 0, 1), value=True),
    )
    larger = F.pad(images, (0, 16, 0, 8), value=0.9)
    actual = marginals(network.double(), larger, padded, larger.flip(1))
    expected = literal_marginals(network, images, sample, images.flip(1))
    torch.testing.assert_close(actual, expected, rtol=1e-7, atol=0)
    gradients = (torch.autograd.grad(values.sum(), images) for values in (actual, expected))
    torch.testing.assert_close(*gradients, rtol=1e-7, atol=1e-9)
