"""An image file as a browser shows it: upright, sRGB and opaque, at display size."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from cogsite.errors import InputError
from studies.stimuli.imaging.colour import convert_to_srgb, declared_colours
from studies.stimuli.imaging.encoding import fitted_size, shrink
from studies.stimuli.imaging.formats import DAMAGED, open_image
from studies.stimuli.imaging.limits import DISPLAY_PX, OutOfMemory, within_memory

TURNS_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    """8-bit RGB in sRGB, upright, no side over DISPLAY_PX, with no metadata."""
    source_size: tuple[int, int]
    """Width and height of the file's picture when upright."""
    format: str
    """One of `formats.ALLOWED_FORMATS`."""


def decode(data: bytes) -> Decoded:
    """Decode the first or primary frame, or raise InputError with the reason and the fix."""
    with _naming_damage():
        return _decode(data)


def check_is_image(data: bytes) -> None:
    """Raise InputError as `decode` would over the file's header."""
    with _naming_damage():
        open_image(data)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        with within_memory():
            yield
    except InputError:
        raise
    except Exception as error:
        if "out of memory" in str(error).lower():
            raise OutOfMemory from error
        # On damaged input the codecs raise nearly every built-in exception type.
        raise InputError(DAMAGED) from error


def _decode(data: bytes) -> Decoded:
    source = open_image(data)
    colours = declared_colours(source, data)
    width, height = source.size
    image = _load_at_display_size(source)

    srgb = convert_to_srgb(image.convert(image.mode.removesuffix("A")), colours)
    flat = Image.new("RGB", image.size, "white")
    flat.paste(srgb, mask=image.getchannel("A") if image.has_transparency_data else None)

    orientation = _orientation(source)
    if orientation in TURNS_BY_ORIENTATION:
        flat = flat.transpose(TURNS_BY_ORIENTATION[orientation])
    return Decoded(
        image=flat,
        source_size=(height, width) if orientation in SIDEWAYS_ORIENTATIONS else (width, height),
        # Many cameras write MPO: a JPEG with previews or depth maps appended.
        format="JPEG" if source.format == "MPO" else str(source.format),
    )


def _load_at_display_size(source: Image.Image) -> Image.Image:
    """The pixels as 8-bit L, LA, RGB, RGBA or CMYK, still in the file's own colours and orientation."""
    width, height = fitted_size(source.size, DISPLAY_PX)
    # JPEG can be decoded at a half, a quarter or an eighth of its size, for a fraction of the work.
    draft = source.draft(None, (2 * width, 2 * height))
    source.load()
    return shrink(_eight_bit(source), (width, height), box=draft[1] if draft else None)


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return _scale_deep_grey(image)
    if image.mode == "CMYK":
        return image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def _scale_deep_grey(image: Image.Image) -> Image.Image:
    """Pillow reduces 16-bit colour as it decodes, but would clip 16-bit grey at 255."""
    tags = image.tag_v2 if isinstance(image, TiffImagePlugin.TiffImageFile) else {}
    bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
    levels = np.rint(np.linspace(0, 255, 2**bits)).astype(np.uint8)
    white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    samples = np.asarray(image)
    grey = Image.fromarray((levels[::-1] if white_is_zero else levels)[samples])
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def _orientation(source: Image.Image) -> int:
    """The EXIF orientation still to apply. The TIFF and HEIF decoders have applied theirs."""
    # `getexif` would also take an orientation from XMP, which browsers ignore.
    exif = Image.Exif()
    try:
        exif.load(source.info.get("exif") or b"")
        return exif.get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):
        # Damaged EXIF does not spoil the picture.
        return 1
