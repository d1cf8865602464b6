"""Which files are opened as images, and what to say about the rest. Only headers are read here."""

import re
from io import BytesIO

import pillow_heif
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from cogsite.errors import InputError
from studies.stimuli.imaging import limits

# A HEIF thumbnail is a separate, coarser encoding, which must never stand in for the photograph.
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own guard also covers sizes that appear only while decoding, but its default is below our limit.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS
# Pillow's own reader scrambles uncompressed 16-bit TIFFs that keep each channel in a plane of its own.
TiffImagePlugin.READ_LIBTIFF = True

# Pillow's other decoders are little exercised, and one of them runs Ghostscript.
ALLOWED_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
IMAGE_SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in ALLOWED_FORMATS}

EXPORT_ADVICE = "Export it as JPEG, PNG or TIFF."
CAMERA_RAW = f"This is a camera RAW file, which has to be developed first. {EXPORT_ADVICE}"
DAMAGED = "The image is damaged or cut short. Copy or export it again."
UNSUPPORTED_TIFF = (
    "This TIFF is damaged, or of an unsupported kind, such as floating point or signed integers. "
    "Export it as PNG, or as an 8-bit or 16-bit RGB TIFF."
)
NOT_AN_IMAGE = "This is not a JPEG, PNG, WebP, GIF, TIFF, BMP, AVIF or HEIC image. Export it as one of those."
TOO_MANY_PIXELS = (
    f"The image is over the limit of {limits.MAX_PIXELS // 1_000_000} megapixels or "
    f"{limits.MAX_SIDE_PX:,} pixels a side. Save a smaller copy."
)

# Canon's CR2 and CR3, Olympus, Panasonic, Fujifilm.
RAW_SIGNATURE = re.compile(rb"II\*\0....CR|....ftypcrx |IIR[OS]|MMOR|IIU\0|FUJIFILM", re.DOTALL)
REASONS_BY_SIGNATURE = {
    rb"\Z": "The file is empty. Copy or export it again.",
    rb"%PDF|%!PS": f"This is a PDF or PostScript document, not an image. {EXPORT_ADVICE}",
    rb"(?i).*<html": "This is a web page, not an image. Download the image itself.",
    rb".*<svg": f"This is an SVG drawing, which has no fixed pixels. {EXPORT_ADVICE}",
    rb"8BPS": f"This is a Photoshop document. {EXPORT_ADVICE}",
    rb"\xff\x0a|....JXL ": f"JPEG XL is not supported. {EXPORT_ADVICE}",
    rb"PK\x03\x04": "This is a zip or an office document, not an image. A zip's name must end in .zip.",
    rb"Rar!|7z\xbc\xaf|\x1f\x8b": "Only zip archives can be unpacked. Pack the images as a zip.",
    rb"....ftyp(qt  |mp4|isom|M4V)": f"This is a video. Choose one frame. {EXPORT_ADVICE}",
    rb"II[*+]\0|MM\0[*+]": UNSUPPORTED_TIFF,
    rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|....ftyp": DAMAGED,
}


def open_image(data: bytes) -> Image.Image:
    """The first or primary frame, checked against the limits and not yet decoded."""
    if len(data) > limits.MAX_IMAGE_BYTES:
        raise InputError(limits.FILE_TOO_LARGE)
    if RAW_SIGNATURE.match(data):
        raise InputError(CAMERA_RAW)
    try:
        image = Image.open(BytesIO(data), formats=ALLOWED_FORMATS)
    except UnidentifiedImageError:
        raise InputError(_reason_unreadable(data[:1024])) from None
    except Image.DecompressionBombError:
        raise InputError(TOO_MANY_PIXELS) from None
    if image.width * image.height > limits.MAX_PIXELS or max(image.size) > limits.MAX_SIDE_PX:
        raise InputError(TOO_MANY_PIXELS)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        _check_tiff(image)
    if image.format == "PNG":
        # Decoding skips the pixel data's checksums. Verifying them uses up the file object.
        Image.open(BytesIO(data), formats=["PNG"]).verify()
        if image.info.get("default_image"):
            image.seek(1)  # Past the stand-in for viewers that cannot animate.
    return image


def _reason_unreadable(header: bytes) -> str:
    for signature, reason in REASONS_BY_SIGNATURE.items():
        if re.match(signature, header, re.DOTALL):
            return reason
    return NOT_AN_IMAGE


def _check_tiff(image: TiffImagePlugin.TiffImageFile) -> None:
    tags = image.tag_v2
    # DNG, Nikon and Sony RAW files are TIFFs whose first page is a small preview, which would open cleanly.
    is_preview = tags.get(ExifTags.Base.NewSubfileType) == 1 and ExifTags.Base.SubIFDs in tags
    if is_preview or ExifTags.Base.DNGVersion in tags:
        raise InputError(CAMERA_RAW)
    # Signed, 32-bit and floating-point samples have no agreed black and white.
    if image.mode == "I" or tags.get(ExifTags.Base.SampleFormat, (1,))[0] != 1:
        raise InputError(UNSUPPORTED_TIFF)
