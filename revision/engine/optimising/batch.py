"""Photographs of different shapes as one batch, each in the top left corner of a grid that fits them all."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from revision.engine.editing.cones import spread
from revision.engine.editing.edits import edit, gaussian_blur
from revision.engine.editing.resizing import to_tensor, to_working_size
from revision.engine.marginals.exact import marginals
from revision.engine.marginals.sampling import Sample, draw_sample, measurable
from revision.engine.optimising.photograph import Photograph
from revision.engine.recipe import PATCH_PX, Recipe

# Upright and wide photographs fit together within this many times their own patches; panoramas do not.
MAX_PADDING_FACTOR = 2

Grid = tuple[int, int]


def common_grid(grids: Sequence[Grid]) -> Grid:
    return max(rows for rows, _ in grids), max(columns for _, columns in grids)


def fit_together(grids: Sequence[Grid], recipe: Recipe) -> bool:
    rows, columns = common_grid(grids)
    wanted = recipe.marginals_per_context, recipe.check_marginals_per_context
    alike = all(len({measurable(grid, count) for grid in grids}) == 1 for count in wanted)
    return alike and rows * columns <= MAX_PADDING_FACTOR * recipe.patches


class Batch:
    def __init__(
        self, photographs: Sequence[Photograph], network: nn.Module, mean_image: NDArray[np.uint8] | None
    ):
        self.photographs, self.network = photographs, network
        self.recipe, self.device = photographs[0].recipe, photographs[0].device
        self.grid = common_grid([each.grid for each in photographs])
        self.hsv = self.stack([each.working_hsv for each in photographs])
        self.inside = self.stack([torch.ones_like(each.working[:1]) for each in photographs])
        padded = any(each.grid != self.grid for each in photographs)
        self.outside = self.inside[:, 0, ::PATCH_PX, ::PATCH_PX] == 0 if padded else None
        self.cones = torch.stack([self._pad_patches(each.cones, each.grid) for each in photographs])
        self.likeness = torch.stack(
            [
                self._pad_patches(self._pad_patches(each.likeness, each.grid).T, each.grid).T
                for each in photographs
            ]
        )
        self.mean_images = None if mean_image is None else self._stretch(mean_image)

    def stack(self, images: Sequence[Tensor]) -> Tensor:
        """One (C, h, w) tensor for each photograph, as (P, C, H, W)."""
        height, width = (length * PATCH_PX for length in self.grid)
        return torch.stack(
            [F.pad(image, (0, width - image.shape[2], 0, height - image.shape[1])) for image in images]
        )

    def draw(
        self, generators: Sequence[np.random.Generator], rounds: int, contexts: int, each: int
    ) -> list[Sample]:
        """For each round, a sample with `contexts` contexts of every photograph in turn."""
        rows, columns = self.grid
        shown, patches = [], []
        for photograph, generator in zip(self.photographs, generators, strict=True):
            height, width = photograph.grid
            own = draw_sample(
                generator,
                photograph.grid,
                contexts=rounds * contexts,
                marginals=each,
                device=torch.device("cpu"),
            )
            shown.append(F.pad(own.contexts, (0, columns - width, 0, rows - height)))
            patches.append(own.patches // width * columns + own.patches % width)
        by_round = [
            torch.cat([own.unflatten(0, (rounds, contexts)) for own in tensors], 1).to(self.device)
            for tensors in (shown, patches)
        ]
        outside = None if self.outside is None else _repeat(self.outside, contexts)
        return [Sample(masks, numbers, outside) for masks, numbers in zip(*by_round, strict=True)]

    def edited(self, coefficients: Tensor) -> Tensor:
        return edit(self.hsv, spread(coefficients, self.cones), self.recipe, inside=self.inside)

    def marginals(self, images: Tensor, sample: Sample, used: int | None = None) -> Tensor:
        """(P, contexts, M) marginals of (P, 3, H, W) images."""
        baselines = self.mean_images
        if self.recipe.baseline == "blurred":
            baselines = gaussian_blur(images, self.recipe.baseline_blur_px, self.inside)
        contexts = len(sample.contexts) // len(images)
        baselines = None if baselines is None else _repeat(baselines, contexts)
        values = marginals(self.network, _repeat(images, contexts), sample, baselines, used=used)
        return values.unflatten(0, (len(images), contexts))

    @torch.no_grad()
    def measure(self, images: Tensor, samples: Sequence[Sample]) -> Tensor:
        """(P, contexts, M) marginals of (P, 3, H, W) images, a sample at a time."""
        return torch.cat([self.marginals(images, sample) for sample in samples], 1)

    def at_working_size(self, images: Sequence[NDArray[np.uint8]]) -> Tensor:
        """(P, 3, H, W), from one version of each photograph at display size."""
        return self.stack(
            [to_tensor(to_working_size(image, self.recipe.patches), self.device) for image in images]
        )

    def _pad_patches(self, values: Tensor, grid: Grid) -> Tensor:
        """Values that begin with one axis over a photograph's own patches, over the common grid's."""
        padding = (0, 0) * (values.ndim - 1) + (0, self.grid[1] - grid[1], 0, self.grid[0] - grid[0])
        return F.pad(values.unflatten(0, grid), padding).flatten(0, 1)

    def _stretch(self, image: NDArray[np.uint8]) -> Tensor:
        stretched = (cv2.resize(image, each.edges.shape[::-1]) for each in self.photographs)
        return self.stack([to_tensor(each.astype(np.uint8), self.device) for each in stretched])


def _repeat(values: Tensor, times: int) -> Tensor:
    """Like repeat_interleave, whose gradient adds in no fixed order on a GPU."""
    return values[:, None].expand(-1, times, *values.shape[1:]).flatten(0, 1)
