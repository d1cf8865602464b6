"""VGG-16 through its first fully connected layer, fc6, as plain tensors."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from revision.engine.networks.hub import hub_file
from revision.engine.networks.weights import HUB_FILE, REPOSITORIES, load_weights

# The convolutions of each stage, by their places in torchvision's `features`. A pool ends each stage.
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
FC6 = "pre_logits.fc1"
# SHA-256 of the hub's file, so that a change there cannot silently change a published result.
DIGEST = "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"


@dataclass(frozen=True)
class Layer:
    """A convolution, or without weights a max pool. fc6 is a 7 x 7 convolution. ReLUs lie between layers."""

    kernel: int
    stride: int
    padding: int
    weight: Tensor | None = None  # (kernel * kernel, inputs, outputs)
    bias: Tensor | None = None


def load_network(device: torch.device, weights_dir: Path | None = None) -> list[Layer]:
    modules = [*(f"features.{place}" for stage in STAGES for place in stage), FC6]
    names = [f"{module}.{part}" for module in modules for part in ("weight", "bias")]
    if weights_dir:
        tensors = load_weights("vgg16", names, weights_dir)
    else:
        with safe_open(download(), framework="pt") as file:
            tensors = {name: file.get_tensor(name) for name in names}

    def convolution(module: str, padding: int) -> Layer:
        weight = tensors[f"{module}.weight"].to(device)
        by_offset = weight.flatten(0, 1).flatten(1).T.contiguous().view(-1, *weight.shape[:2]).mT
        # A view of the file would keep all of it in memory.
        bias = tensors[f"{module}.bias"].to(device, copy=True)
        return Layer(weight.shape[-1], 1, padding, by_offset, bias)

    layers = []
    for stage in STAGES:
        layers += [*(convolution(f"features.{place}", padding=1) for place in stage), Layer(2, 2, 0)]
    return [*layers, convolution(FC6, padding=0)]


def download() -> Path:
    """The hub's whole file, cached: fc6 alone is three quarters of it."""
    advice = f"Or give a weights folder that holds its {HUB_FILE} as vgg16.safetensors."
    return hub_file(REPOSITORIES["vgg16"], HUB_FILE, digest=DIGEST, advice=advice)
