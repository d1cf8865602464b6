"""From four coefficients per centre to four smooth fields that stop at edges."""

from math import ceil, isqrt

import torch
from torch import Tensor
from torch.nn import functional as F

from revision.engine.recipe import PATCH_PX

# A pixel that edges cut off from every centre would otherwise stay unedited, as a speck.
BLOCKED_WEIGHT = 0.01


def masked_cones(edges: Tensor, radius_px: int) -> Tensor:
    """How much each pixel takes from the centres around it: (patches, pixels in a patch, centres).

    A cone stands at the centre of every patch, masked where one of the (H, W) edges hides a pixel from it.
    """
    reach = ceil(radius_px / PATCH_PX - 0.5)
    side = 2 * reach + 1
    # Each patch sees the centres of the side x side patches around it, all by the same geometry.
    pixels = _square(torch.arange(PATCH_PX, device=edges.device) + reach * PATCH_PX)[:, None]
    centres = _square(torch.arange(side, device=edges.device) * PATCH_PX + (PATCH_PX - 1) / 2)[None]
    heights = (1 - (pixels - centres).norm(dim=2) / radius_px).clamp(min=0)
    along = torch.linspace(0, 1, radius_px + 1, device=edges.device)[1:, None, None, None]
    y, x = (pixels + (centres - pixels) * along).round().long().unbind(3)

    # Thickened, because a ray can slip between the corners of a thin diagonal line.
    walls = F.max_pool2d(F.pad(edges[None].float(), (0, 1, 0, 1)), 2, stride=1)
    around = F.unfold(walls, side * PATCH_PX, padding=reach * PATCH_PX, stride=PATCH_PX).bool()
    blocked = around.new_zeros(*heights.shape, around.shape[1])
    for points in y * side * PATCH_PX + x:
        blocked |= F.embedding(points, around)

    exists = _neighbours(torch.ones_like(walls[None, :, ::PATCH_PX, ::PATCH_PX]), side)[0]
    weights = torch.where(blocked.permute(2, 0, 1).contiguous(), BLOCKED_WEIGHT * heights, heights) * exists
    # Fewer cones cover the border, which would otherwise be edited less and show as a vignette.
    return weights / weights.sum(2, keepdim=True)


def spread(coefficients: Tensor, cones: Tensor) -> Tensor:
    """(P, K, rows, columns) coefficients as (P, K, H, W) fields from -1 to 1, by (P, ...) cones."""
    batch, count, rows, columns = coefficients.shape
    sums = _neighbours(coefficients, isqrt(cones.shape[3])) @ cones.mT
    patches = sums.view(batch, rows, columns, count, PATCH_PX, PATCH_PX).permute(0, 3, 1, 4, 2, 5)
    return patches.reshape(batch, count, rows * PATCH_PX, columns * PATCH_PX).tanh()


def _neighbours(values: Tensor, side: int) -> Tensor:
    """(P, K, rows, columns) values as (P, patches, K, side x side centres around each), zero outside."""
    around = F.unfold(values.flatten(0, 1), side, padding=side // 2)
    # Without the copy, a CPU multiplies these small matrices one call at a time, 60 times slower.
    return around.view(*values.shape[:2], side * side, -1).permute(0, 3, 1, 2).contiguous()


def _square(positions: Tensor) -> Tensor:
    return torch.cartesian_prod(positions, positions).float()
