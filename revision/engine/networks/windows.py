"""Small squares of a feature map around chosen patches."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class Windows:
    """One square for each of N patches, beginning `start` cells from the patch's corner."""

    # (N, 3): each patch's context, row and column, in a grid of this (B, rows, columns) shape.
    patches: Tensor
    grid: tuple[int, int, int]
    # The side of a patch, in cells of the feature map.
    cell: int
    start: int
    size: int

    def read(self, maps: Tensor, beyond: float = 0) -> Tensor:
        """(N, C, size, size) cut-outs of (B, C, H, W) maps, with `beyond` past the border."""
        table = F.pad(maps.permute(0, 2, 3, 1), (0, 0, *[self._margin] * 4), value=beyond)
        return F.embedding(self._cells, table.flatten(0, 2)).permute(0, 3, 1, 2)

    def add_up(self, squares: Tensor) -> Tensor:
        """The transpose of `read`: (B, C, H, W) maps that hold the sum of the (N, C, size, size) squares."""
        order, offsets = self._by_cell
        # Unlike index_add, this adds overlaps in a fixed order on a GPU.
        table = F.embedding_bag(order, squares.permute(0, 2, 3, 1).flatten(0, 2), offsets, mode="sum")
        return F.pad(table.view(*self._table_shape, -1), (0, 0, *[-self._margin] * 4)).permute(0, 3, 1, 2)

    def through(self, kernel: int, stride: int, padding: int) -> tuple["Windows", "Windows"]:
        """The outputs of a sliding filter that these windows touch, and all the inputs of those outputs."""
        first = -((kernel - 1 - padding - self.start) // stride)
        last = (self.start + self.size - 1 + padding) // stride
        outputs = replace(self, cell=self.cell // stride, start=first, size=last - first + 1)
        inputs = replace(self, start=first * stride - padding, size=(last - first) * stride + kernel)
        return outputs, inputs

    def margins_in(self, other: "Windows") -> tuple[int, int]:
        before = self.start - other.start
        return before, other.size - self.size - before

    def refit(self, squares: Tensor, other: "Windows") -> Tensor:
        """Squares in these windows, padded with zeros or cropped to fill the other ones."""
        margins = self.margins_in(other)
        return F.pad(squares, margins * 2) if any(margins) else squares

    def only(self, kept: Tensor) -> "Windows":
        return replace(self, patches=self.patches[kept])

    @property
    def _margin(self) -> int:
        return max(-self.start, self.start + self.size - self.cell)

    @property
    def _table_shape(self) -> tuple[int, int, int]:
        batch, rows, columns = self.grid
        return batch, rows * self.cell + 2 * self._margin, columns * self.cell + 2 * self._margin

    @cached_property
    def _cells(self) -> Tensor:
        """(N, size, size) numbers of the windows' cells, in maps with a margin all round."""
        _, height, width = self._table_shape
        context, row, column = self.patches.int().unbind(1)
        corners = (context * height + row * self.cell) * width + column * self.cell
        first = self._margin + self.start
        span = torch.arange(first, first + self.size, device=corners.device, dtype=torch.int32)
        return corners[:, None, None] + (span[:, None] * width + span)

    @cached_property
    def _by_cell(self) -> tuple[Tensor, Tensor]:
        cells, order = self._cells.flatten().sort(stable=True)
        batch, height, width = self._table_shape
        every = torch.arange(batch * height * width, device=cells.device, dtype=cells.dtype)
        return order, torch.searchsorted(cells, every)


def select(squares: Tensor, kept: Tensor) -> Tensor:
    """The `kept` ones of (N, C, size, size) squares."""
    size = squares.shape[2]
    # Line by line: given whole squares, a CPU wakes its threads once for each.
    lines = kept[:, None] * size + torch.arange(size, device=kept.device)
    picked = F.embedding(lines, squares.permute(0, 2, 3, 1).flatten(2).flatten(0, 1))
    return picked.unflatten(2, (size, -1)).permute(0, 3, 1, 2)
