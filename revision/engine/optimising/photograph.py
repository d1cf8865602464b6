"""One photograph, as its conditions need it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from revision.engine.editing.cones import masked_cones
from revision.engine.editing.edges import EdgeFinder
from revision.engine.editing.edits import edit, to_hsv
from revision.engine.editing.resizing import to_array, to_tensor, to_working_size, upsample_fields
from revision.engine.optimising.optimiser import likeness
from revision.engine.recipe import PATCH_PX, Recipe
from revision.engine.results import Match


@dataclass(frozen=True)
class Picture:
    image: NDArray[np.uint8]
    # (4, h, w) at working size.
    fields: Tensor
    match: Match | None = None


class Photograph:
    def __init__(
        self, image: NDArray[np.uint8], recipe: Recipe, find_edges: EdgeFinder, device: torch.device
    ):
        self.image, self.recipe, self.device = np.ascontiguousarray(image), recipe, device
        small = to_working_size(self.image, recipe.patches)
        self.grid = (small.shape[0] // PATCH_PX, small.shape[1] // PATCH_PX)
        self.scale = len(image) / len(small)
        self.edges = find_edges(small)
        self.cones = masked_cones(torch.from_numpy(self.edges).to(device), recipe.cone_radius_px)
        self.likeness = likeness(small, recipe, device)
        self.working, self.working_hsv = to_tensor(small, device), to_hsv(small, device)

    @cached_property
    def display_hsv(self) -> Tensor:
        return to_hsv(self.image, self.device)

    def finish(self, fields: Tensor) -> Picture:
        """The picture at display size, from (4, h, w) fields at working size."""
        display = to_tensor(self.image, self.device)
        enlarged = upsample_fields(fields, self.working, display, self.recipe.upsampling_radius_px)
        image = edit(self.display_hsv[None], enlarged[None], self.recipe, self.scale)[0]
        return Picture(to_array(image), fields)
