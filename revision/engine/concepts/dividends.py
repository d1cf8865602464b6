"""Exact Harsanyi dividends (Harsanyi, 1963) and Shapley values (Shapley, 1953) of an image's regions."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from revision.engine.concepts.network import Layer
from revision.engine.concepts.regions import memberships, region_map
from revision.engine.concepts.settings import INPUT_PX, check_regions
from revision.engine.concepts.subsets import features_of_subsets
from revision.engine.editing.resizing import to_tensor
from revision.engine.networks.backbones import normalise
from revision.engine.networks.devices import running_on


def region_features(
    network: Sequence[Layer],
    image: NDArray[np.uint8],
    grid: tuple[int, int],
    *,
    device: torch.device,
    on_progress: Callable[[float], None] = lambda share: None,
) -> NDArray[np.float64]:
    """f(S) at fc6 before its ReLU, (2^n, 4096), for an sRGB (224, 224, 3) image. Bit i of S is region i."""
    count = grid[0] * grid[1]
    check_regions(count)
    with running_on(device):
        normalised = normalise(to_tensor(image, device)[None])[0]
        features = features_of_subsets(
            network,
            image=normalised,
            background=torch.zeros_like(normalised),
            regions=torch.from_numpy(region_map(grid, width=INPUT_PX, height=INPUT_PX)),
            subsets=torch.arange(2**count),
            on_progress=on_progress,
        )
    return features.cpu().numpy().astype(np.float64)


def harsanyi_dividends(features: NDArray[np.float64], *, rectified: bool) -> NDArray[np.float64]:
    """I(S) of equation 1 for every row f(S) of `features`, taken after a ReLU if `rectified`."""
    dividends = np.maximum(features, 0) if rectified else features.copy()
    # Differencing along one region at a time gives the alternating sum in n * 2^n steps instead of 3^n.
    for region in range(_region_count(features)):
        pairs = dividends.reshape(-1, 2, 2**region, dividends.shape[1])
        pairs[:, 1] -= pairs[:, 0]
    return dividends


def shapley_values(dividends: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equation 3 for each region, (n, 4096): every concept's dividend is split evenly among its regions."""
    members = memberships(_region_count(dividends))[1:]
    return (members / members.sum(1, keepdims=True)).T @ dividends[1:]


def _region_count(by_subset: NDArray[np.float64]) -> int:
    return len(by_subset).bit_length() - 1
