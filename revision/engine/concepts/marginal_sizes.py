"""The sizes of an image's marginals in contexts of given sizes, at either layer (appendix I)."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from revision.engine.concepts.network import Layer, load_network
from revision.engine.concepts.settings import (
    PATCH_COUNT,
    PATCHES_PER_CONTEXT,
    PATCHES_PER_SIDE,
    MarginalSettings,
)
from revision.engine.concepts.subsets import features_of_subsets
from revision.engine.editing.resizing import to_tensor
from revision.engine.marginals.exact import marginals
from revision.engine.marginals.sampling import Sample, generator_for, show_only
from revision.engine.networks.backbones import load_backbone, normalise
from revision.engine.networks.devices import running_on
from revision.engine.recipe import PATCH_PX


class MarginalMeter:
    """A loaded network and settings. Keep one to measure many images."""

    def __init__(self, settings: MarginalSettings, device: torch.device, weights_dir: Path | None = None):
        self.settings, self.device = settings, device
        self._marginals: Callable[[Tensor, Sample], Tensor]
        with running_on(device):
            if settings.layer == "fc6":
                self._marginals = partial(fc6_marginals, load_network(device, weights_dir))
            else:
                self._marginals = partial(marginals, load_backbone("vgg16", weights_dir).to(device))

    @torch.no_grad()
    def measure(self, image: NDArray[np.uint8], key: str, advance: Callable[[], None]) -> NDArray[np.float64]:
        """(context sizes, marginals) for an sRGB (224, 224, 3) image. `advance` follows each context.

        Images with the same key get the same contexts and patches.
        """
        settings, norms = self.settings, []
        with running_on(self.device):
            images = to_tensor(image, self.device)[None]
            for size in settings.context_sizes:
                rng = generator_for(settings.seed, key, f"contexts of {size}")
                for _ in range(settings.contexts):
                    sample = draw_context(rng, size, PATCHES_PER_CONTEXT[settings.layer], self.device)
                    norms.append(self._marginals(images, sample))
                    advance()
        return torch.cat(norms).view(len(settings.context_sizes), -1).cpu().numpy().astype(np.float64)


def draw_context(rng: np.random.Generator, size: int, patches: int, device: torch.device) -> Sample:
    """One context of `size` patches and `patches` others, all uniformly at random."""
    order = torch.from_numpy(rng.permutation(PATCH_COUNT)).to(device)
    shown = (order.argsort() < size).view(1, PATCHES_PER_SIDE, PATCHES_PER_SIDE)
    return Sample(shown, order[None, -patches:])


def fc6_marginals(network: Sequence[Layer], images: Tensor, sample: Sample) -> Tensor:
    """The (1, M) norms of f(L + i) - f(L), for one sRGB (1, 3, 224, 224) image and one context."""
    normalised, patches = normalise(images), sample.patches[0].cpu()
    numbers = torch.arange(len(patches))
    regions = torch.full((PATCH_COUNT,), -1).index_copy(0, patches, numbers).view(PATCHES_PER_SIDE, -1)
    features = features_of_subsets(
        network,
        image=normalised[0],
        background=show_only(normalised, sample.contexts)[0],
        regions=regions.repeat_interleave(PATCH_PX, 0).repeat_interleave(PATCH_PX, 1),
        subsets=torch.cat([torch.tensor([0]), 1 << numbers]),
    ).relu()
    return torch.linalg.vector_norm(features[1:] - features[0], dim=1)[None]
