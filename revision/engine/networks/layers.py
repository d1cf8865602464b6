"""Carrying a context, and each patch's change to it, through a network's layers and back.

Convolutions are linear and act on the change alone; ReLU and pooling also read the context's features under
the window. The way back is written out, because autograd would also follow the 40% of patches that the loss
ignores, and keep twice as much for each.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.resnet import BasicBlock

from revision.engine.networks.windows import Windows, select


@dataclass(frozen=True)
class Flow:
    """A layer's features for the contexts, (B, C, H, W), and each patch's change to them in its window."""

    context: Tensor
    change: Tensor
    windows: Windows


# From the gradients of a layer's context and of its kept patches' changes, to those of the layer before.
Gradients = tuple[Tensor, Tensor]
WayBack = Callable[[Tensor, Tensor, Tensor], Gradients]


class Passage:
    """One pass through a network, which remembers the way back if `reversible`."""

    def __init__(self, outside: Tensor | None, *, reversible: bool):
        # (B, rows, columns): the patches that only pad a photograph to the shape of its batch.
        self.outside = outside
        self.reversible = reversible
        self.ways_back: list[WayBack] = []

    def through(self, layer: nn.Module, flow: Flow) -> Flow:
        match layer:
            case nn.Sequential():
                for part in layer:
                    flow = self.through(part, flow)
                return flow
            case BasicBlock():
                return self._rectify(self._add_branch(layer, flow))
            case nn.Conv2d():
                return self._convolve(layer, flow)
            case nn.ReLU():
                return self._rectify(flow)
            case nn.MaxPool2d():
                return self._pool(layer, flow)
            case nn.Identity():
                return flow
        raise TypeError(f"Windows cannot pass through {layer}.")

    def back(self, context: Tensor, change: Tensor, kept: Tensor) -> Gradients:
        """The gradients at the start, from those at the end. `change` holds only the `kept` patches."""
        while self.ways_back:
            context, change = self.ways_back.pop()(context, change, kept)
        return context, change

    def _remember(self, way_back: WayBack) -> None:
        if self.reversible:
            self.ways_back.append(way_back)

    def _fenced(self, context: Tensor, cell: int) -> Tensor:
        """Minus infinity beyond a photograph: no change lifts that above a ReLU's zero or wins it a pool."""
        if self.outside is not None:
            patches = context.permute(0, 2, 3, 1).unflatten(2, (-1, cell)).unflatten(1, (-1, cell))
            patches.masked_fill_(self.outside[:, :, None, :, None, None], -inf)
        return context

    def _convolve(self, conv: nn.Conv2d, flow: Flow) -> Flow:
        windows, stride, border = flow.windows, conv.stride[0], int(conv.padding[0])
        outputs, inputs = windows.through(conv.kernel_size[0], stride, border)
        # Padding that is left to the convolution is neither copied nor, on a CPU, multiplied.
        padding = min(windows.margins_in(inputs))
        inputs = replace(inputs, start=inputs.start + padding, size=inputs.size - 2 * padding)

        def way_back(context: Tensor, change: Tensor, kept: Tensor) -> Gradients:
            return (
                F.conv_transpose2d(context, conv.weight, None, stride, border, output_padding=stride - 1),
                inputs.refit(F.conv_transpose2d(change, conv.weight, None, stride, padding), windows),
            )

        self._remember(way_back)
        change = F.conv2d(windows.refit(flow.change, inputs), conv.weight, None, stride, padding)
        return Flow(self._fenced(conv(flow.context), outputs.cell), change, outputs)

    def _rectify(self, flow: Flow) -> Flow:
        windows, before = flow.windows, flow.windows.read(flow.context, -inf)
        after, features = flow.change.add_(before).relu_(), flow.context.relu_()

        def way_back(context: Tensor, change: Tensor, kept: Tensor) -> Gradients:
            places = windows.only(kept)
            context = _where_positive(features, context.sub_(places.add_up(change)))
            change = _where_positive(select(after, kept), change)
            return context.add_(places.add_up(change)), change

        self._remember(way_back)
        return Flow(features, torch.sub(after, before.relu_(), out=before), windows)

    def _pool(self, pool: nn.MaxPool2d, flow: Flow) -> Flow:
        kernel, stride, padding = pool.kernel_size, pool.stride, pool.padding
        assert isinstance(kernel, int) and isinstance(stride, int) and isinstance(padding, int)
        windows, (outputs, inputs) = flow.windows, flow.windows.through(kernel, stride, padding)
        features, context_winners = _max_pool(flow.context, kernel, stride, padding)
        before = outputs.read(self._fenced(features, outputs.cell), -inf)
        changed = inputs.read(flow.context, -inf).add_(windows.refit(flow.change, inputs))
        after, winners = _max_pool(changed, kernel, stride, 0)
        context_shape, window_shape = flow.context.shape[2:], changed.shape[2:]

        # The ReLU that follows stops every gradient beyond the border.
        def way_back(context: Tensor, change: Tensor, kept: Tensor) -> Gradients:
            context = context.sub_(outputs.only(kept).add_up(change))
            context = _unpool(context, context_winners, context_shape, kernel, stride, padding)
            change = _unpool(change, select(winners, kept), window_shape, kernel, stride, 0)
            return context.add_(inputs.only(kept).add_up(change)), inputs.refit(change, windows)

        self._remember(way_back)
        # Beyond the border the difference is infinite or undefined, and there is no output to change.
        return Flow(features, after.sub_(before).nan_to_num_(0, 0, 0), outputs)

    def _add_branch(self, block: BasicBlock, flow: Flow) -> Flow:
        inner = Passage(self.outside, reversible=self.reversible)
        branch = inner.through(nn.Sequential(block.conv1, block.relu, block.conv2), flow)
        narrow, wide = flow.windows, branch.windows

        def way_back(context: Tensor, change: Tensor, kept: Tensor) -> Gradients:
            branch_context, branch_change = inner.back(context, change, kept)
            return branch_context.add_(context), branch_change.add_(wide.refit(change, narrow))

        self._remember(way_back)
        change = branch.change.add_(narrow.refit(flow.change, wide))
        return Flow(branch.context.add_(flow.context), change, wide)


def _where_positive(features: Tensor, gradient: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward(gradient, features, 0, grad_input=gradient)


def _max_pool(maps: Tensor, kernel: int, stride: int, padding: int) -> tuple[Tensor, Tensor]:
    return F.max_pool2d(maps, kernel, stride, padding, return_indices=True)


def _unpool(
    gradient: Tensor, winners: Tensor, shape: torch.Size, kernel: int, stride: int, padding: int
) -> Tensor:
    # Only the shape and layout of the pool's input are read.
    like = gradient.new_empty(len(gradient), *shape, gradient.shape[1]).permute(0, 3, 1, 2)
    backward = torch.ops.aten.max_pool2d_with_indices_backward
    return backward(gradient, like, [kernel] * 2, [stride] * 2, [padding] * 2, [1, 1], False, winners)
