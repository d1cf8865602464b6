"""Between the display size and the working size at which the network sees a photograph."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from revision.engine.marginals.grid import grid_shape
from revision.engine.recipe import PATCH_PX

# Contrast well below the square root of this is texture, which the fields do not follow.
TEXTURE_VARIANCE = 2e-3


def to_working_size(image: NDArray[np.uint8], patches: int) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    rows, columns = grid_shape(width=width, height=height, patches=patches)
    interpolation = cv2.INTER_AREA if rows * PATCH_PX < height else cv2.INTER_LINEAR
    resized = cv2.resize(image, (columns * PATCH_PX, rows * PATCH_PX), interpolation=interpolation)
    return resized.astype(np.uint8, copy=False)


def to_tensor(image: NDArray[np.uint8], device: torch.device) -> Tensor:
    """(H, W, 3) from 0 to 255 as (3, H, W) from 0 to 1."""
    return torch.tensor(image, device=device).permute(2, 0, 1).contiguous() / 255


def to_array(image: Tensor) -> NDArray[np.uint8]:
    return (image * 255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()


def upsample_fields(fields: Tensor, working: Tensor, display: Tensor, radius_px: int) -> Tensor:
    """Carry (K, h, w) fields of the (3, h, w) image to its (3, H, W) version, along that one's edges.

    A fast guided filter (He and Sun, 2015): each field is fitted locally as a linear function of colour,
    and the function, rather than the field, is enlarged.
    """

    def local_mean(values: Tensor) -> Tensor:
        planes = values.reshape(1, -1, *values.shape[-2:])
        for size, padding in (((1, side), (0, radius_px)), ((side, 1), (radius_px, 0))):
            planes = F.avg_pool2d(planes, size, 1, padding, count_include_pad=False)
        return planes.view(values.shape)

    def enlarge(planes: Tensor) -> Tensor:
        return F.interpolate(local_mean(planes)[None], display.shape[1:], mode="bilinear")[0]

    side = 2 * radius_px + 1
    colour, field = local_mean(working), local_mean(fields)
    variance = local_mean(working[:, None] * working) - colour[:, None] * colour
    variance += TEXTURE_VARIANCE * torch.eye(3, device=fields.device)[..., None, None]
    covariance = local_mean(working[:, None] * fields) - colour[:, None] * field
    slopes = _solve(variance, covariance)
    result = enlarge(field - (slopes * colour[:, None]).sum(0))
    for slope, channel in zip(slopes, display, strict=True):
        result.addcmul_(enlarge(slope), channel)
    return result.clamp_(-1, 1)


def _solve(matrices: Tensor, targets: Tensor) -> Tensor:
    """Cramer's rule for (3, 3, h, w) systems with (3, K, h, w) targets: far faster than LAPACK per pixel."""
    cofactors = torch.linalg.cross(matrices.roll(-1, 0), matrices.roll(-2, 0), dim=1)
    determinant = (matrices[0] * cofactors[0]).sum(0)
    return (cofactors[:, :, None] * targets[:, None]).sum(0) / determinant
