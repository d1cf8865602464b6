"""Marginals by their definition: the oracle for tests and the baseline for benchmarks."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from revision.engine.marginals.sampling import Sample, show_only
from revision.engine.networks.backbones import normalise


def literal_marginals(
    network: nn.Module, images: Tensor, sample: Sample, baselines: Tensor | None = None
) -> Tensor:
    """The (B, M) norms of f(L + i) - f(L), by two full passes each, all in one batch."""
    batch, count = sample.patches.shape
    without = sample.contexts.repeat_interleave(count, 0)
    added = F.one_hot(sample.patches.flatten(), without[0].numel()).view_as(without).bool()
    repeated = normalise(images).repeat_interleave(count, 0)
    shown = torch.cat([without | added, without])
    inputs = show_only(repeated.repeat(2, 1, 1, 1), shown)
    if baselines is not None:
        inputs = inputs + show_only(
            normalise(baselines).repeat_interleave(count, 0).repeat(2, 1, 1, 1), ~shown
        )
    after, before = network(inputs.to(next(network.parameters()).dtype)).chunk(2)
    return torch.linalg.vector_norm(after - before, 2, (1, 2, 3), dtype=images.dtype).view(batch, count)
