"""What a file says about its colours, and their conversion to sRGB."""

import struct
from io import BytesIO

from PIL import Image, ImageCms

from studies.stimuli.imaging.colorimetry import ColourSpace, power_curve, spans_a_gamut


def declared_colours(image: Image.Image, data: bytes) -> bytes | ColourSpace:
    """The ICC profile or colour space of an opened file, in a browser's order of precedence."""
    info = image.info
    if image.format == "PNG" and (code_points := _png_code_points(data)):
        return ColourSpace.from_code_points(*code_points, video_curve=power_curve(2.4))
    if profile := info.get("icc_profile"):
        return profile
    if nclx := info.get("nclx_profile"):
        return ColourSpace.from_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format == "AVIF" and (code_points := _avif_code_points(data)):
        return ColourSpace.from_code_points(*code_points)
    if image.format == "PNG" and "srgb" not in info and info.get("gamma"):
        return _png_gamma_space(info["gamma"], info.get("chromaticity", ()))
    return ColourSpace()


def convert_to_srgb(image: Image.Image, colours: bytes | ColourSpace) -> Image.Image:
    """An opaque 8-bit image (L, RGB or CMYK) as RGB in sRGB."""
    if isinstance(colours, ColourSpace):
        return colours.convert_to_srgb(image.convert("RGB"))
    if image.mode == "L" and colours[16:20] == b"RGB ":
        image = image.convert("RGB")
    try:
        transform = ImageCms.buildTransform(
            BytesIO(colours), ImageCms.createProfile("sRGB"), image.mode, "RGB"
        )
    except ImageCms.PyCMSError:
        # Browsers ignore a profile that is broken or meant for other channels.
        return image.convert("RGB")
    return transform.apply(image)


def _png_gamma_space(gamma: float, chromaticities: tuple[float, ...]) -> ColourSpace:
    curve = power_curve(1 / gamma)
    if chromaticities:
        return ColourSpace(chromaticities, curve) if spans_a_gamut(chromaticities) else ColourSpace()
    # Many programs write a bare gamma of 1/2.2 to mean sRGB, and browsers take it so.
    if abs(gamma * 2.2 - 1) < 0.05:
        return ColourSpace()
    return ColourSpace(to_linear=curve)


def _png_code_points(data: bytes) -> tuple[int, int] | None:
    """Primaries and tone curve from the cICP chunk, which Pillow skips."""
    offset = 8
    while True:
        length, kind = struct.unpack_from(">I4s", data, offset)
        if kind == b"cICP":
            return data[offset + 8], data[offset + 9]
        if kind == b"IDAT":
            return None
        offset += length + 12


def _avif_code_points(data: bytes) -> tuple[int, int] | None:
    """Primaries and tone curve from the first nclx box, which Pillow does not pass on."""
    offset = data.find(b"\0\0\0\x13colrnclx")
    return struct.unpack_from(">HH", data, offset + 12) if offset >= 0 else None
