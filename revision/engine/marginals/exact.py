"""Exact marginals from one pass per context.

Adding a patch changes only the features whose receptive field holds it. So the context goes through the
network once, and each patch's *change* to the features goes beside it in a small window that grows with
the receptive field.
"""

from typing import Any

import torch
from torch import Tensor, nn

from revision.engine.marginals.sampling import Sample, show_only
from revision.engine.networks.backbones import normalise
from revision.engine.networks.layers import Flow, Passage
from revision.engine.networks.windows import Windows, select
from revision.engine.recipe import PATCH_PX


def marginals(
    network: nn.Module,
    images: Tensor,
    sample: Sample,
    baselines: Tensor | None = None,
    *,
    used: int | None = None,
) -> Tensor:
    """The (B, M) norms of f(L + i) - f(L), differentiable once in the sRGB (B, 3, H, W) images, 0 to 1.

    Hidden patches show the `baselines`, which are like the images, or else the mean colour. If the loss
    depends on at most `used` of the marginals, the gradient skips the others.
    """
    images = normalise(images)
    if baselines is None:
        context = show_only(images, sample.contexts)
    else:
        baselines = normalise(baselines)
        images = images - baselines
        context = baselines + show_only(images, sample.contexts)
    if sample.outside is not None:
        context = show_only(context, ~sample.outside)
    return _Marginals.apply(context, images, network, sample, used or sample.patches.numel())


class _Marginals(torch.autograd.Function):
    """From contexts, and what showing each pixel would add to them, computed in the network's precision."""

    @staticmethod
    def forward(
        state: Any, context: Tensor, additions: Tensor, network: nn.Module, sample: Sample, used: int
    ) -> Tensor:
        batch, rows, columns = sample.contexts.shape
        owners = torch.arange(batch, device=context.device)[:, None].expand_as(sample.patches)
        patches = torch.stack([owners, sample.patches // columns, sample.patches % columns], 2).flatten(0, 1)
        windows = Windows(patches, (batch, rows, columns), cell=PATCH_PX, start=0, size=PATCH_PX)
        precision = next(network.parameters()).dtype
        passage = Passage(sample.outside, reversible=any(state.needs_input_grad))
        flow = Flow(context.to(precision), windows.read(additions.to(precision)), windows)
        flow = passage.through(network, flow)
        norms = torch.linalg.vector_norm(
            flow.change.permute(0, 2, 3, 1).flatten(1), 2, 1, dtype=context.dtype
        )
        state.saved = passage, windows, flow, norms, used
        return norms.view_as(sample.patches).clone()

    @staticmethod
    def backward(state: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        passage, windows, flow, norms, used = state.saved
        del state.saved
        weights = gradients[0].flatten()
        kept = weights.abs().topk(min(used, len(weights))).indices.sort().values
        # A power of two that lifts the weights to about 1, where half precision does not underflow.
        scale = weights.abs().max().clamp(min=1e-30).log2().ceil().exp2()
        factors = torch.where(norms > 0, weights / scale / norms, 0)[kept]
        change = select(flow.change, kept).mul_(factors[:, None, None, None])
        context, change = passage.back(torch.zeros_like(flow.context), change, kept)
        additions = windows.only(kept).add_up(change)
        return scale * context.to(norms.dtype), scale * additions.to(norms.dtype), None, None, None
