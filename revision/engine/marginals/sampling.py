"""Drawing the contexts and patches whose marginals are measured."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from revision.engine.recipe import PATCH_PX


@dataclass(frozen=True)
class Sample:
    """B contexts, and for each M patches outside it. Patches are numbered row by row."""

    contexts: Tensor  # (B, rows, columns), true where a patch is shown
    patches: Tensor  # (B, M)
    # Like `contexts`, true where a patch only pads a photograph to the shape of its batch.
    outside: Tensor | None = None


def show_only(images: Tensor, shown: Tensor) -> Tensor:
    """Normalised (B, 3, H, W) images with the baseline, zero, outside the (B, rows, columns) patches."""
    mask = shown.repeat_interleave(PATCH_PX, 1).repeat_interleave(PATCH_PX, 2)
    return (images * mask[:, None]).contiguous(memory_format=torch.channels_last)


def generator_for(seed: int, content_hash: str, purpose: str) -> np.random.Generator:
    """An independent stream for each purpose. NumPy's, so that every device draws the same samples."""
    digest = hashlib.sha256(json.dumps([int(seed), content_hash, purpose]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def measurable(grid: tuple[int, int], wanted: int) -> int:
    """How many of the wanted patches fit outside the largest context."""
    return min(wanted, (grid[0] * grid[1] + 1) // 2)


def draw_sample(
    rng: np.random.Generator, grid: tuple[int, int], *, contexts: int, marginals: int, device: torch.device
) -> Sample:
    """Contexts with sizes stratified over 1 to n/2, each with `marginals` patches (at most n/2).

    Each pair of a context and a patch is uniform given the context's size. Patches take turns, because
    a region that was measured more often than its neighbour would be edited more and show as a blotch.
    """
    count = grid[0] * grid[1]
    largest = count // 2
    marginals = measurable(grid, marginals)
    sizes = 1 + ((rng.permutation(contexts) + rng.random(contexts)) / contexts * largest).astype(int)
    patches = np.resize(rng.permutation(count), (contexts, marginals))
    shown = np.zeros((contexts, count), dtype=bool)
    for context, size, measured in zip(shown, sizes, patches, strict=True):
        context[rng.choice(np.delete(np.arange(count), measured), size, replace=False)] = True
    return Sample(torch.from_numpy(shown).view(-1, *grid).to(device), torch.from_numpy(patches).to(device))
