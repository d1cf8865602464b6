"""Chromium opens neither format, so the references are tifffile, FFmpeg and known pixels."""

import re

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from studies.stimuli.imaging.decoding import decode
from tests.studies.imaging.samples import cmyk_profile, difference, exif, picture, saved, tiff
from tests.support.shared_data import DATA, needs_data

RGB = np.asarray(picture())
GREY = np.asarray(picture("L"))
RGBA = np.asarray(picture("RGBA"))
OPACITY = RGBA[..., 3:] / 255
PREMULTIPLIED = np.rint(RGB * OPACITY)
GREY_AS_RGB = np.dstack([GREY] * 3)


def deep(samples):
    # The low byte differs from the high one, so that reading the wrong byte shows.
    return samples.astype(np.uint16) * 256 + 128


def on_white(colour, opacity):
    return colour * opacity + 255 * (1 - opacity)


def planes(samples, **options):
    return tiff(np.moveaxis(samples, 2, 0), photometric="rgb", planarconfig="separate", **options)


TIFFS = {
    "rgb 16": (tiff(deep(RGB)), RGB),
    "rgb 16 big-endian": (tiff(deep(RGB), byteorder=">"), RGB),
    "rgb 16 deflate tiles": (tiff(deep(RGB), compression="zlib", tile=(16, 16)), RGB),
    "rgb 16 bigtiff": (tiff(deep(RGB), bigtiff=True), RGB),
    "rgb 8 planes": (planes(RGB), RGB),
    "rgb 16 planes": (planes(deep(RGB)), RGB),
    "rgb 16 planes big-endian": (planes(deep(RGB), byteorder=">"), RGB),
    "rgb 16 planes deflate": (planes(deep(RGB), compression="zlib"), RGB),
    "grey 16": (tiff(deep(GREY)), GREY_AS_RGB),
    "grey 16 big-endian": (tiff(deep(GREY), byteorder=">"), GREY_AS_RGB),
    "grey 16 big-endian deflate": (tiff(deep(GREY), byteorder=">", compression="zlib"), GREY_AS_RGB),
    "grey 16 dim": (tiff(GREY.astype(np.uint16)), GREY_AS_RGB / 257),
    "grey 8 white is zero": (tiff(255 - GREY, photometric="miniswhite"), GREY_AS_RGB),
    "grey 16 white is zero": (tiff(deep(255 - GREY), photometric="miniswhite"), GREY_AS_RGB),
    "rgba 16": (tiff(deep(RGBA), extrasamples=["unassalpha"]), on_white(RGB, OPACITY)),
    "rgba premultiplied": (
        tiff(np.dstack([PREMULTIPLIED, RGBA[..., 3]]).astype(np.uint8), extrasamples=["assocalpha"]),
        PREMULTIPLIED + 255 - RGBA[..., 3:],
    ),
    "two pages": (tiff(np.stack([RGB, 255 - RGB])), RGB),
    "cmyk": (saved(picture("CMYK"), "TIFF"), RGB),
}


@pytest.mark.parametrize("name", TIFFS)
def test_tiff_gives_the_pixels_written(name):
    data, expected = TIFFS[name]
    assert difference(decode(data).image, expected).max() <= 1


def test_lab_tiff_is_converted():
    # In CIELAB, sRGB's mid-grey 119 has L* 50.
    grey = Image.new("LAB", (4, 4), (128, 128, 128))
    assert decode(saved(grey, "TIFF")).image.getpixel((0, 0)) == pytest.approx((119,) * 3, abs=1)


@pytest.mark.parametrize("file_format", ["TIFF", "JPEG"])
def test_cmyk_profile_decides_the_colour(file_format):
    cyan = saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), file_format, icc_profile=cmyk_profile())
    assert decode(cyan).image.getpixel((0, 0)) == pytest.approx((119,) * 3, abs=2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("file_format", "mode", "options"),
    [
        ("TIFF", "RGB", {}),
        ("TIFF", "L", {"compression": "tiff_lzw"}),
        ("HEIF", "RGB", {"quality": -1, "chroma": 444}),
        ("WEBP", "RGB", {"lossless": True}),
    ],
)
def test_orientation_is_applied_once(file_format, mode, options, orientation):
    stored = picture(mode)
    data = saved(stored, file_format, exif=exif(orientation), **options)
    stored.getexif().load(exif(orientation))
    upright = ImageOps.exif_transpose(stored).convert("RGB")
    decoded = decode(data)
    assert decoded.source_size == upright.size
    assert difference(decoded.image, upright).max() <= 2


@needs_data
def test_sample_tiff_matches_tifffile():
    path = DATA / "formats" / "rgb16.tiff"
    assert difference(decode(path.read_bytes()).image, tifffile.imread(path) / 257).max() < 1


def ffmpeg_item(data, item_id, folder):
    """OpenCV's FFmpeg reads a HEIF's first picture only, so the others are given an unknown type."""
    path = folder / f"{item_id}.heif"
    hidden = re.sub(
        rb"(infe\x02...(..)\0\0)hvc1",
        lambda match: match[0] if match[2] == item_id.to_bytes(2) else match[1] + b"none",
        data,
        flags=re.DOTALL,
    )
    path.write_bytes(hidden)
    return cv2.VideoCapture(str(path)).read()[1][..., ::-1]


@needs_data
@pytest.mark.parametrize("name", ["rgb8.heif", "multi_image.heic", "rgba10.heif"])
def test_sample_heif_matches_ffmpeg(name, tmp_path):
    data = (DATA / "formats" / name).read_bytes()

    def item_named_in(box, offset):
        start = data.index(box) + offset
        return ffmpeg_item(data, int.from_bytes(data[start : start + 2]), tmp_path)

    expected = item_named_in(b"pitm", 8)
    if name == "rgba10.heif":
        expected = on_white(expected, item_named_in(b"auxl", 4) / 255)
    assert difference(decode(data).image, expected).mean() < 1
