from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_display, encode_png, encode_thumbnail
from tests.studies.imaging.samples import FORMAT_SAMPLES, difference, picture, rgb_profile, saved, split_png
from tests.support.shared_data import needs_data

# The JFIF header, quantisation tables, frame header and Huffman tables.
JPEG_ESSENTIALS = {0xE0, 0xDB, 0xC0, 0xC4}


def jpeg_segments(data):
    offset, markers = 2, set()
    while data[offset + 1] != 0xDA:
        markers.add(data[offset + 1])
        offset += 2 + int.from_bytes(data[offset + 2 : offset + 4])
    return markers


def assert_encodes_pixels_only(image):
    assert jpeg_segments(encode_display(image)) == JPEG_ESSENTIALS
    assert jpeg_segments(encode_thumbnail(image)) == JPEG_ESSENTIALS
    assert {kind for kind, _ in split_png(encode_png(image))} == {b"IHDR", b"IDAT", b"IEND"}


def test_metadata_on_the_image_is_neither_written_nor_removed():
    tags = Image.Exif()
    tags[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (48.0, 51.0, 30.0)}
    data = saved(picture(), "JPEG", exif=tags, icc_profile=rgb_profile(), xmp=b"<x/>", comment="cog_plus")
    assert jpeg_segments(data) == JPEG_ESSENTIALS | {0xE1, 0xE2, 0xFE}
    image = Image.open(BytesIO(data))
    assert_encodes_pixels_only(image)
    assert image.info["comment"] == b"cog_plus"


@needs_data
def test_no_metadata_survives_from_the_sample_files():
    assert FORMAT_SAMPLES
    for path in FORMAT_SAMPLES:
        assert_encodes_pixels_only(decode(path.read_bytes()).image)


def test_display_keeps_colour_detail_one_pixel_wide():
    stripes = Image.fromarray(np.tile(np.array([[200, 40, 40], [40, 120, 40]], np.uint8), (16, 8, 1)))
    assert difference(Image.open(BytesIO(encode_display(stripes))), stripes).max() <= 4


@pytest.mark.parametrize(("size", "expected"), [((1024, 512), (256, 128)), ((40, 60), (40, 60))])
def test_thumbnail_keeps_the_shape_and_is_never_enlarged(size, expected):
    assert Image.open(BytesIO(encode_thumbnail(picture(size=size)))).size == expected


def test_png_round_trip_is_exact():
    assert decode(encode_png(picture())).image.tobytes() == picture().tobytes()
