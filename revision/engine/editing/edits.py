"""The four operations: hue, saturation, brightness and blur."""

from math import ceil

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from revision.engine.recipe import Recipe


def to_hsv(image: NDArray[np.uint8], device: torch.device) -> Tensor:
    """An sRGB (H, W, 3) image as (3, H, W) hue, saturation and brightness, each from 0 to 1."""
    hsv = torch.from_numpy(cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)).to(device)
    degrees, saturation, levels = hsv.unbind(2)
    return torch.stack([degrees / 360, saturation, levels / 255])


def edit(
    hsv: Tensor, fields: Tensor, recipe: Recipe, scale: float = 1, inside: Tensor | None = None
) -> Tensor:
    """The sRGB (P, 3, H, W) images, 0 to 1, under (P, 4, H, W) fields. Zero fields change nothing.

    `scale` is the image's size over the working size, so that the blur covers the same part of the scene.
    """
    hue, saturation, brightness, blur = fields.split(1, 1)
    # A logit cannot move 1, so without headroom fully saturated areas stay as blots in a faded picture.
    top = 1 + recipe.saturation_headroom
    image = _hsv_to_rgb(
        hsv[:, :1] + recipe.hue_range * hue,
        (top * _shift_logit(hsv[:, 1:2] / top, recipe.saturation_range * saturation)).clamp(max=1),
        _shift_logit(hsv[:, 2:], recipe.brightness_range * brightness),
    )
    blurred = gaussian_blur(image, recipe.blur_sigma_px * scale, inside)
    return torch.lerp(image, blurred, recipe.blur_range * blur).clamp(0, 1)


def _shift_logit(value: Tensor, shift: Tensor) -> Tensor:
    """sigmoid(logit(value) + shift), in a form that stays finite at 0 and 1."""
    odds = value * shift.exp()
    return odds / (odds + (1 - value))


def _hsv_to_rgb(hue: Tensor, saturation: Tensor, brightness: Tensor) -> Tensor:
    """Hue is in turns, and wraps."""
    primaries = torch.arange(3, device=hue.device)[:, None, None] / 3
    turns = hue - primaries
    distance = (turns - turns.round()).abs()
    return brightness * (1 - saturation * (6 * distance - 1).clamp(0, 1))


def gaussian_blur(images: Tensor, sigma_px: float, inside: Tensor | None = None) -> Tensor:
    """Blur (P, C, H, W) images, averaging only pixels within them and within the (P, 1, H, W) masks."""
    radius = ceil(1.8 * sigma_px)
    offsets = torch.arange(-radius, radius + 1, device=images.device, dtype=images.dtype)
    weights = torch.ones_like(images[:, :1]) if inside is None else inside
    # A CPU filters this layout over ten times faster.
    planes = torch.cat([images * weights, weights], 1).contiguous(memory_format=torch.channels_last)
    kernel = (-0.5 * (offsets / sigma_px) ** 2).exp().repeat(planes.shape[1], 1, 1, 1)
    planes = F.conv2d(planes, kernel, padding=(0, radius), groups=len(kernel))
    planes = F.conv2d(planes, kernel.transpose(2, 3), padding=(radius, 0), groups=len(kernel)).contiguous()
    # A pixel inside has at least its own weight of 1.
    return planes[:, :-1] / planes[:, -1:].detach().clamp(min=1)
