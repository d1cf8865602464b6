"""The control condition: the overall look of another picture, by one edit that is the same everywhere.

Four amounts (saturation, brightness, contrast and blur) are solved for by Newton's method, so that four
qualities of the picture equal the other's. No network takes part.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from revision.engine.editing.edits import edit, gaussian_blur
from revision.engine.editing.resizing import to_array, to_tensor
from revision.engine.optimising.photograph import Photograph, Picture

QUALITIES = ("saturation", "brightness", "contrast", "sharpness")
ITERATIONS = 12
TOLERANCE = 0.002
NUDGE = 0.05
# A quality that no amount can move, such as a grey picture's saturation, must not send the others far off.
DAMPING = 1e-4
MAX_STEP = 1.0
# Of the four amounts, in their operations' ranges.
LOWEST, HIGHEST = (-3, -3, -8, -3), (3, 3, 16, 4)
# One level of 255, so that qualities near zero do not count in ratios.
FLOOR = 1 / 255


def make_control(photograph: Photograph, target: NDArray[np.uint8]) -> Picture:
    recipe = replace(photograph.recipe, blur_range=1)

    small, large = (
        _luma(photograph.working[None]),
        _luma(to_tensor(photograph.image, photograph.device)[None]),
    )

    def render(amounts: NDArray[np.float64], hsv: Tensor, luma: Tensor, scale: float) -> Tensor:
        # A pixel cannot go past its blur, so beyond that point the blur widens.
        widening = max(1, amounts[-1])
        return edit(hsv[None], _fields(amounts, luma), recipe, scale * widening)

    def of_picture(image: NDArray[np.uint8]) -> NDArray[np.float64]:
        return qualities(to_tensor(image, photograph.device)[None], photograph.scale)[0]

    image, amounts = photograph.image, np.zeros(len(QUALITIES))
    wanted = of_picture(target)
    original = reached = of_picture(image)
    for _ in range(ITERATIONS):
        gap = np.log((wanted + FLOOR) / (reached + FLOOR))
        if np.abs(gap).max() < TOLERANCE:
            break
        # Slopes are taken at working size, which is cheap; the gap is that of the real picture.
        nudged = amounts + NUDGE * np.eye(len(QUALITIES) + 1, len(QUALITIES))
        pictures = torch.cat([render(each, photograph.working_hsv, small, 1) for each in nudged])
        nearby = np.log(qualities(pictures, 1) + FLOOR)
        slopes = (nearby[:-1] - nearby[-1]) / NUDGE
        step = np.linalg.solve(slopes @ slopes.T + DAMPING * np.eye(len(slopes)), slopes @ gap)
        amounts = np.clip(amounts + step / max(1, np.abs(step).max() / MAX_STEP), LOWEST, HIGHEST)
        image = to_array(render(amounts, photograph.display_hsv, large, photograph.scale)[0])
        reached = of_picture(image)
    rows = np.stack([original, wanted, reached], 1).tolist()
    match = {name: tuple(row) for name, row in zip(QUALITIES, rows, strict=True)}
    return Picture(image, _fields(amounts, small)[0], match)


def qualities(images: Tensor, scale: float) -> NDArray[np.float64]:
    """(P, 4) for sRGB (P, 3, H, W) images that are `scale` times the working size.

    Mean saturation; the mean and standard deviation of luma; and the root mean square of the luma that a
    blur of one working pixel removes.
    """
    highest, lowest = images.amax(1), images.amin(1)
    luma = _luma(images)
    detail = (luma - gaussian_blur(luma, scale)).flatten(1)
    saturation = ((highest - lowest) / highest.clamp(min=FLOOR)).flatten(1)
    luma = luma.flatten(1)
    values = [saturation.mean(1), luma.mean(1), luma.std(1), detail.square().mean(1).sqrt()]
    return torch.stack(values, 1).cpu().numpy().astype(np.float64)


def _luma(images: Tensor) -> Tensor:
    red, green, blue = images.split(1, 1)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def _fields(amounts: NDArray[np.float64], luma: Tensor) -> Tensor:
    """(1, 4, H, W) fields. Contrast is a change of brightness that depends on a pixel's own luma alone."""
    saturation, brightness, contrast, blur = amounts.tolist()
    tone, ones = brightness + contrast * (luma - luma.mean()), torch.ones_like(luma)
    return torch.cat([0 * ones, saturation * ones, tone, min(1, blur) * ones], 1)
