"""Revising photographs: the engine's way in."""

import gc
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from revision.engine.conditions import checked_conditions
from revision.engine.editing.edges import edge_finder
from revision.engine.marginals.grid import grid_shape
from revision.engine.networks.backbones import load_backbone
from revision.engine.networks.devices import OutOfMemory, choose_device, running_on
from revision.engine.optimising.batch import Batch, Grid, fit_together
from revision.engine.optimising.photograph import Photograph
from revision.engine.optimising.rendering import make_pictures
from revision.engine.recipe import Recipe, RevisionError
from revision.engine.results import Revised

logger = logging.getLogger(__name__)

# A CPU gains nothing from a batch, and Apple's GPU shares the machine's memory.
BATCH_SIZES = {"cuda": 32, "mps": 4, "cpu": 1}

Outcome = dict[str, Revised] | RevisionError


@dataclass(frozen=True)
class Original:
    # sRGB (H, W, 3) at display size.
    image: NDArray[np.uint8]
    content_hash: str


class Reviser:
    """A loaded network and a recipe. Keep one to revise many photographs."""

    def __init__(self, recipe: Recipe, *, device: str = "auto", weights_dir: Path | None = None):
        self.recipe = recipe
        self.device = choose_device(device)
        self.batch_size = BATCH_SIZES[self.device.type]
        precision = getattr(torch, recipe.gpu_precision) if self.device.type == "cuda" else torch.float32
        with running_on(self.device):
            self.find_edges = edge_finder(recipe, self.device, weights_dir)
            self.network = load_backbone(recipe.backbone, weights_dir).to(self.device, precision)

    def revise(
        self,
        originals: Sequence[Original],
        *,
        conditions: Sequence[str],
        seed: int,
        mean_image: NDArray[np.uint8] | None = None,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> list[Outcome]:
        """For each original, its picture in each condition, or the reason why it has none.

        `on_progress` is told the share done after every step, and may raise to cancel.
        """
        conditions = checked_conditions(conditions)
        outcomes: dict[int, Outcome] = {}
        grids = {}
        for index, original in enumerate(originals):
            try:
                grids[index] = self._grid_of(original.image)
            except RevisionError as error:
                outcomes[index] = error

        def report(count: int, share: float) -> None:
            on_progress((len(outcomes) + share * count) / len(originals))

        while waiting := sorted(grids.keys() - outcomes.keys(), key=lambda index: (grids[index], index)):
            chosen = self._next_batch(waiting, grids)
            try:
                with running_on(self.device):
                    made = make_pictures(
                        self.batch_of([originals[index].image for index in chosen], mean_image),
                        conditions,
                        seed=seed,
                        content_hashes=[originals[index].content_hash for index in chosen],
                        on_progress=partial(report, len(chosen)),
                    )
                outcomes.update(zip(chosen, made, strict=True))
                continue
            except OutOfMemory as error:
                reason = str(error)
            # The error's traceback is a cycle, and holds the failed batch's tensors until it is collected.
            gc.collect()
            if len(chosen) == 1:
                outcomes[chosen[0]] = OutOfMemory(reason)
            else:
                self.batch_size = len(chosen) // 2
                logger.warning(
                    "%s ran out of memory. Going on in batches of %d", self.device, self.batch_size
                )
        return [outcomes[index] for index in range(len(originals))]

    def batch_of(
        self, images: Sequence[NDArray[np.uint8]], mean_image: NDArray[np.uint8] | None = None
    ) -> Batch:
        if self.recipe.baseline != "mean_image":
            mean_image = None
        elif mean_image is None:
            raise RevisionError("This recipe's baseline needs the mean image of the photographs.")
        photographs = [Photograph(image, self.recipe, self.find_edges, self.device) for image in images]
        return Batch(photographs, self.network, mean_image)

    def _grid_of(self, image: NDArray[np.uint8]) -> Grid:
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise RevisionError(f"Expected 8-bit RGB pixels, not {image.dtype} in the shape {image.shape}.")
        return grid_shape(width=image.shape[1], height=image.shape[0], patches=self.recipe.patches)

    def _next_batch(self, waiting: list[int], grids: dict[int, Grid]) -> list[int]:
        chosen = waiting[:1]
        for index in waiting[1:]:
            if len(chosen) == self.batch_size:
                break
            if fit_together([grids[member] for member in [*chosen, index]], self.recipe):
                chosen.append(index)
        return chosen
