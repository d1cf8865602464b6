"""Colour spaces given by numbers (primaries and a tone curve) and their conversion to sRGB."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from cogsite.errors import InputError

# CIE x and y of white, red, green and blue, in the order of PNG's cHRM chunk.
Chromaticities = tuple[float, ...]
ToneCurve = Callable[[np.ndarray], np.ndarray]

D65 = (0.3127, 0.3290)
SRGB_PRIMARIES = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def srgb_to_linear(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def power_curve(exponent: float) -> ToneCurve:
    return lambda values: values**exponent


# Code points of ITU-T H.273, which PNG's cICP chunk and the nclx box of HEIF and AVIF share.
PRIMARIES_BY_CODE = {
    4: (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),  # PAL
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # NTSC
    7: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # SMPTE 240
    8: (0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
    22: (*D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
CURVES_BY_CODE: dict[int, ToneCurve] = {
    4: power_curve(2.2),
    5: power_curve(2.8),
    7: lambda values: np.where(values < 0.0913, values / 4, ((values + 0.1115) / 1.1115) ** (1 / 0.45)),
    8: power_curve(1.0),
    17: lambda values: values**2.6 * 52.37 / 48,
}
VIDEO_CURVE_CODES = (1, 6, 11, 14, 15)
HDR_CURVE_CODES = (16, 18)


@dataclass(frozen=True)
class ColourSpace:
    chromaticities: Chromaticities = SRGB_PRIMARIES
    to_linear: ToneCurve = srgb_to_linear

    @classmethod
    def from_code_points(
        cls, primaries: int, curve: int, video_curve: ToneCurve = srgb_to_linear
    ) -> "ColourSpace":
        """`video_curve` stands for BT.709 and its relatives, which define a camera but not a display."""
        if curve in HDR_CURVE_CODES:
            raise InputError(
                "This is an HDR image (PQ or HLG), which every screen shows differently. "
                "Export a standard-range (SDR) copy."
            )
        to_linear = video_curve if curve in VIDEO_CURVE_CODES else CURVES_BY_CODE.get(curve, srgb_to_linear)
        return cls(PRIMARIES_BY_CODE.get(primaries, SRGB_PRIMARIES), to_linear)

    def convert_to_srgb(self, image: Image.Image) -> Image.Image:
        """An 8-bit RGB image in this space, as sRGB. Colours outside sRGB are clipped."""
        if self == ColourSpace():
            return image
        light = self.to_linear(np.linspace(0, 1, 256, dtype=np.float32))[np.asarray(image)]
        matrix = np.linalg.solve(_rgb_to_cones(SRGB_PRIMARIES), _rgb_to_cones(self.chromaticities))
        values = linear_to_srgb((light @ matrix.T.astype(np.float32)).clip(0, 1))
        return Image.fromarray(np.rint(values * 255).astype(np.uint8))


def spans_a_gamut(chromaticities: Chromaticities) -> bool:
    """Whether white lies strictly inside the triangle of the primaries."""
    try:
        x, y = np.reshape(chromaticities, (4, 2)).T
        return bool((np.linalg.solve([x[1:], y[1:], np.ones(3)], [x[0], y[0], 1]) > 0).all())
    except (ValueError, np.linalg.LinAlgError):
        return False


def _rgb_to_cones(chromaticities: Chromaticities) -> np.ndarray:
    """Linear RGB to Bradford cone responses relative to the space's white, so that white stays white."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = BRADFORD @ np.stack([x, y, 1 - x - y])
    primaries = cones[:, 1:] / cones[:, :1]
    return primaries * np.linalg.solve(primaries, np.ones(3))
