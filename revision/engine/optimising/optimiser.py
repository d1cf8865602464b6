"""Gradient steps that move alike regions together."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from revision.engine.recipe import PATCH_PX, Recipe


def likeness(image: NDArray[np.uint8], recipe: Recipe, device: torch.device) -> Tensor:
    """(n, n) weights, each row summing to 1, that fall with distance in space and in CIELAB colour."""
    rows, columns = (length // PATCH_PX for length in image.shape[:2])
    lab = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    colours = cv2.resize(lab, (columns, rows), interpolation=cv2.INTER_AREA) / recipe.pooling_colour_distance
    places = np.indices((rows, columns)).transpose(1, 2, 0) * PATCH_PX / recipe.pooling_reach_px
    points = torch.from_numpy(np.dstack([colours, places]).astype(np.float32)).to(device).flatten(0, 1)
    return (-0.5 * (points[:, None] - points).square().sum(2)).softmax(1)


class PooledAdam:
    """Adam (Kingma and Ba, 2015) with both moments also averaged over alike centres.

    Plain Adam gives each centre a full step along its own noisy gradient, which mottles a sky. Here a
    region moves as one, and furthest where its gradients agree. Every step has the same root mean square,
    `step_size`; otherwise plain photographs, whose gradients all agree, would change far more than busy ones.
    """

    MOMENTUM = 0.5

    def __init__(self, likeness: Tensor, step_size: float):
        """`likeness` is (P, n, n), and zero for centres that only pad a photograph."""
        self.likeness = likeness.mT
        self.centres = likeness.sum((1, 2), keepdim=True).round()
        self.step_size = step_size
        self.moments: tuple[Tensor, Tensor] | None = None

    def step(self, gradient: Tensor) -> Tensor:
        """The change to make to (P, K, rows, columns) coefficients with this gradient."""
        flat = gradient.flatten(2)
        mean, power = flat @ self.likeness, flat.square() @ self.likeness
        if self.moments is not None:
            mean = mean.lerp(self.moments[0], self.MOMENTUM)
            power = power.lerp(self.moments[1], self.MOMENTUM)
        self.moments = mean, power
        direction = mean / (power.sqrt() + 1e-8)
        size = (direction.square().mean(1, keepdim=True).sum(2, keepdim=True) / self.centres).sqrt()
        return (-self.step_size * direction / (size + 1e-8)).view_as(gradient)
