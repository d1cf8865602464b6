"""Rings with a gap, visible only with ordinary colour vision, or only on a screen with enough contrast."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from studies.stimuli.imaging.encoding import encode_display

SIZE_PX = 480
GAPS = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
# Linear sRGB to the responses of the long, middle and short cones (Smith and Pokorny's fundamentals).
RGB_TO_CONES = np.array(
    [[0.17886, 0.43997, 0.03597], [0.03380, 0.27515, 0.03621], [0.00031, 0.00192, 0.01528]]
)
# The ring differs from its ground in one cone's response alone, by this share. Without that cone it vanishes.
CONE_CONTRASTS = {"protan": (0, 0.14), "deutan": (1, -0.14), "tritan": (2, 0.80)}
GREY = 0.26
# Dots vary this much in lightness, which hides any difference in lightness between ring and ground.
LIGHTNESS_NOISE = 0.35
CONTRAST = "contrast"
RING_CONTRAST = 0.08


@lru_cache(maxsize=128)
def plate(test: str, gap: str, seed: int) -> bytes:
    return encode_display(_faint_ring(gap) if test == CONTRAST else _dotted_ring(test, gap, seed))


def _in_ring(x: NDArray[np.float64], y: NDArray[np.float64], gap: str) -> NDArray[np.bool_]:
    """For coordinates from -1 to 1."""
    right, down = GAPS[gap]
    in_gap = (x * right + y * down > 0) & (abs(x * down - y * right) < 0.17)
    return (abs(np.hypot(x, y) - 0.52) < 0.16) & ~in_gap


def _to_srgb(linear: NDArray[np.float64]) -> NDArray[np.uint8]:
    curved = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear.clip(0) ** (1 / 2.4) - 0.055)
    return np.round(255 * curved.clip(0, 1)).astype(np.uint8)


def _faint_ring(gap: str) -> Image.Image:
    x, y = np.meshgrid(*[np.linspace(-1, 1, SIZE_PX)] * 2)
    return Image.fromarray(_to_srgb(GREY * (1 - RING_CONTRAST * _in_ring(x, y, gap)))).convert("RGB")


def _dotted_ring(test: str, gap: str, seed: int) -> Image.Image:
    rng = np.random.default_rng(seed)
    pitch = 0.066
    columns, rows = (axis.ravel() for axis in np.meshgrid(np.arange(-16, 17), np.arange(-18, 19)))
    x, y = pitch * (columns + rows % 2 / 2), pitch * rows * np.sqrt(3) / 2
    inside = np.hypot(x, y) < 0.95
    x, y = x[inside], y[inside]

    cone, contrast = CONE_CONTRASTS[test]
    cones = np.tile(RGB_TO_CONES @ np.full(3, GREY), (len(x), 1))
    cones[:, cone] *= 1 + contrast * _in_ring(x, y, gap)
    cones *= rng.uniform(1 - LIGHTNESS_NOISE, 1 + LIGHTNESS_NOISE, (len(x), 1))
    colours = _to_srgb(cones @ np.linalg.inv(RGB_TO_CONES).T)

    # Drawn at twice the size, for smooth edges.
    image = Image.new("RGB", (2 * SIZE_PX, 2 * SIZE_PX), "#202020")
    draw = ImageDraw.Draw(image)
    radii = SIZE_PX * pitch * rng.uniform(0.34, 0.5, len(x))
    for across, down, radius, colour in zip(
        SIZE_PX * (1 + x), SIZE_PX * (1 + y), radii, colours, strict=True
    ):
        draw.circle((across, down), radius, tuple(colour.tolist()))
    return image.reduce(2)
