"""The edges that an edit does not cross."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from revision.engine.editing.hed import load_hed
from revision.engine.editing.resizing import to_tensor
from revision.engine.recipe import Recipe

EdgeFinder = Callable[[NDArray[np.uint8]], NDArray[np.bool_]]


def edge_finder(recipe: Recipe, device: torch.device, weights_dir: Path | None) -> EdgeFinder:
    """A function from an sRGB (H, W, 3) image to its (H, W) edges."""
    if recipe.edges == "hed":
        return partial(_hed_edges, load_hed(weights_dir).to(device), device, recipe.hed_threshold)
    return partial(canny_edges, recipe=recipe)


def canny_edges(image: NDArray[np.uint8], recipe: Recipe) -> NDArray[np.bool_]:
    """Taken from the strongest colour channel."""
    smooth = cv2.GaussianBlur(image, (0, 0), recipe.edge_smoothing_px)
    return cv2.Canny(smooth, recipe.edge_threshold / 2, recipe.edge_threshold, L2gradient=True) > 0


def ridges(heights: Tensor) -> Tensor:
    """Where (H, W) heights peak along the row or the column, whichever they change along more."""
    padded = F.pad(heights[None], (1, 1, 1, 1), mode="replicate")[0]
    sides = torch.stack([padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]])
    drops = (heights - sides).unflatten(0, (2, 2))
    changes = drops.abs().sum(1)
    return ((drops >= 0).all(1) & (changes >= changes.flip(0)) & (changes > 0)).any(0)


def _hed_edges(
    network: nn.Module, device: torch.device, threshold: float, image: NDArray[np.uint8]
) -> NDArray[np.bool_]:
    probabilities = network(to_tensor(image, device)[None])[0]
    # HED draws bands several pixels wide, and pixels inside one would be cut off from every centre.
    return (ridges(probabilities) & (probabilities >= threshold)).cpu().numpy()
