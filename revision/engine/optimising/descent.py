"""Lowering a condition's loss, for a batch of photographs at once. Nothing here waits for the device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from revision.engine.marginals.losses import count_used, losses
from revision.engine.marginals.sampling import Sample
from revision.engine.optimising.batch import Batch
from revision.engine.optimising.optimiser import PooledAdam
from revision.engine.recipe import OPERATIONS

MAX_CURVE_STEPS = 8

Weights = tuple[int, int]


@dataclass(frozen=True)
class Path:
    # (P, 4, rows, columns) coefficients after the last step, and after a few evenly spaced ones before it.
    coefficients: dict[int, Tensor]
    # (P, rows, columns): each patch's marginal over the mean of its context, NaN if never measured.
    marginals: Tensor


class Descent:
    """Every condition meets the same contexts, one sample a step, so that they differ by their loss alone."""

    def __init__(self, batch: Batch, samples: Sequence[Sample]):
        self.batch, self.samples = batch, samples
        self.marginals_evaluated = 0
        self._first_steps: dict[Weights, tuple[Tensor, Tensor]] = {}

    def follow(self, weights: Weights, after_step: Callable[[], None]) -> Path:
        batch, steps = self.batch, len(self.samples)
        coefficients = torch.zeros(len(batch.hsv), len(OPERATIONS), *batch.grid, device=batch.device)
        optimiser = PooledAdam(batch.likeness, batch.recipe.strength / steps)
        every = -(-steps // MAX_CURVE_STEPS)
        kept, measured = {}, []
        for step, sample in enumerate(self.samples, 1):
            measure = self._first_gradient if step == 1 else self._gradient
            gradient, values = measure(coefficients, sample, weights)
            coefficients = coefficients + optimiser.step(gradient)
            measured.append(values)
            if step % every == 0 or step == steps:
                kept[step] = coefficients
            after_step()
        return Path(kept, self._per_patch(torch.cat(measured, 1)))

    def _first_gradient(
        self, coefficients: Tensor, sample: Sample, weights: Weights
    ) -> tuple[Tensor, Tensor]:
        """cog_plus and cog_minus both start from the original, with opposite gradients."""
        if opposite := self._first_steps.get((-weights[0], -weights[1])):
            return -opposite[0], opposite[1]
        self._first_steps[weights] = self._gradient(coefficients, sample, weights)
        return self._first_steps[weights]

    @torch.enable_grad()
    def _gradient(self, coefficients: Tensor, sample: Sample, weights: Weights) -> tuple[Tensor, Tensor]:
        batch, coefficients = self.batch, coefficients.detach().requires_grad_()
        used = count_used(sample.patches.unflatten(0, (len(coefficients), -1)), weights, batch.recipe)
        values = batch.marginals(batch.edited(coefficients), sample, used)
        self.marginals_evaluated += values[0].numel()
        loss1, loss2 = losses(values, batch.recipe).sum(0)
        (gradient,) = torch.autograd.grad(weights[0] * loss1 + weights[1] * loss2, coefficients)
        return gradient, values.detach()

    def _per_patch(self, values: Tensor) -> Tensor:
        patches = torch.cat([sample.patches.unflatten(0, (len(values), -1)) for sample in self.samples], 1)
        # Marginals shrink as a context grows, which would otherwise speckle the map.
        relative = values / values.mean(2, keepdim=True)
        by_context = values.new_full((*values.shape[:2], self.batch.grid[0] * self.batch.grid[1]), torch.nan)
        return by_context.scatter_(2, patches, relative).nanmean(1).unflatten(1, self.batch.grid)
