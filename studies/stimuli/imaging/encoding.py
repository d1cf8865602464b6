"""Shrink and encode sRGB images. Encoders write pixels only, whatever metadata the image carries."""

from io import BytesIO

from PIL import Image

from studies.stimuli.imaging.limits import THUMBNAIL_PX

# What a PNG may hold and still be handed on. Other chunks can name a place or a person.
PLAIN_PNG_CHUNKS = {b"IHDR", b"pHYs", b"sRGB", b"IDAT", b"IEND"}


def encode_display(image: Image.Image) -> bytes:
    """What participants get. Colour and sharpness are under study, so chroma keeps its full resolution."""
    return _encode(image, "JPEG", quality=95, subsampling="4:4:4")


def encode_thumbnail(image: Image.Image) -> bytes:
    thumbnail = shrink(image, fitted_size(image.size, THUMBNAIL_PX))
    return _encode(thumbnail, "JPEG", quality=85, subsampling="4:4:4")


def encode_png(image: Image.Image) -> bytes:
    return _encode(image, "PNG", compress_level=1)


def is_plain_png(data: bytes, image: Image.Image) -> bool:
    """Whether the file that decoded to `image` has those very pixels as they lie, and so needs no copy."""
    # The signature, and the header's bit depth and colour type: 8-bit RGB.
    if not (data.startswith(b"\x89PNG") and data[24:26] == b"\x08\x02"):
        return False
    # Pillow does not report chunks that it does not know, or bytes after the last.
    start = 8
    while data[start + 4 : start + 8] in PLAIN_PNG_CHUNKS:
        start += 12 + int.from_bytes(data[start : start + 4])
    if start != len(data):
        return False
    file = Image.open(BytesIO(data), formats=["PNG"])
    return file.size == image.size and file.tobytes() == image.tobytes()


def _encode(image: Image.Image, file_format: str, **options: int | str) -> bytes:
    pixels = image.convert("RGB")
    # Pillow would carry comments and profiles over. `convert` made a copy, so the caller's image keeps them.
    pixels.info = {}
    file = BytesIO()
    pixels.save(file, file_format, **options)
    return file.getvalue()


def fitted_size(size: tuple[int, int], long_side_px: int) -> tuple[int, int]:
    """The same shape with no side over `long_side_px`, never enlarged."""
    scale = min(1, long_side_px / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink(
    image: Image.Image, size: tuple[int, int], box: tuple[float, float, float, float] | None = None
) -> Image.Image:
    # Averaging whole blocks down to twice the size is much quicker, and leaves the sharpness to Lanczos.
    return image.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=2)
