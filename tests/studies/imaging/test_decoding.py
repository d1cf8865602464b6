import random
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageFile

from cogsite.errors import InputError
from studies.stimuli.imaging import limits
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.formats import ALLOWED_FORMATS
from tests.studies.imaging.samples import (
    avif_with,
    difference,
    exif,
    mutated,
    picture,
    png_chunk,
    png_with,
    rgb_profile,
    saved,
    split_png,
    tiff,
)

FILES = {
    file_format: saved(picture(), file_format, exif=exif(6), icc_profile=rgb_profile())
    for file_format in ALLOWED_FORMATS
}
PIXELS = np.asarray(picture())
NEW_SUBFILE_TYPE, SUB_IFDS, DNG_VERSION = 254, 330, 50706

REFUSALS = [
    (b"", "empty"),
    (b"set,file\n1,a.jpg\n", "not a JPEG"),
    (b"%PDF-1.7\n", "PDF"),
    (saved(picture(), "EPS"), "PostScript"),
    (saved(picture(), "PPM"), "not a JPEG"),
    (b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
    (b"<!doctype html><HTML><svg/>", "web page"),
    (b"8BPS\0\1", "Photoshop"),
    (b"\xff\x0a\0\0", "JPEG XL"),
    (b"PK\3\4", "zip"),
    (b"7z\xbc\xaf\x27\x1c", "Only zip"),
    (b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", "video"),
    (b"II*\0\x10\0\0\0CR\2\0", "RAW"),
    (b"\0\0\0\x18ftypcrx \0\0\0\1", "RAW"),
    (b"FUJIFILMCCD-RAW ", "RAW"),
    (tiff(PIXELS, extratags=[(DNG_VERSION, "B", 4, (1, 4, 0, 0))]), "RAW"),
    (saved(picture(), "TIFF", tiffinfo={NEW_SUBFILE_TYPE: 1, SUB_IFDS: 8}), "RAW"),
    (tiff(PIXELS.astype(np.float32), photometric="rgb"), "floating point"),
    (tiff(PIXELS[..., 0].astype(np.float32)), "floating point"),
    (tiff(PIXELS[..., 0].astype(np.int16)), "signed"),
    (tiff(PIXELS[..., 0].astype(np.int8)), "signed"),
    (tiff(PIXELS[..., 0].astype(np.uint32)), "unsupported kind"),
    (png_with(picture(), cICP=bytes([9, 16, 0, 1])), "HDR"),
    (avif_with(primaries=9, curve=18), "HDR"),
]


@pytest.mark.parametrize("file_format", FILES)
def test_gives_plain_rgb_and_names_the_format(file_format):
    decoded = decode(FILES[file_format])
    assert (decoded.format, decoded.image.mode, decoded.image.info) == (file_format, "RGB", {})
    assert not decoded.image.getexif()


@pytest.mark.parametrize(
    ("size", "expected"),
    [((1, 1), (1, 1)), ((1024, 30), (1024, 30)), ((300, 2048), (150, 1024)), ((5000, 1), (1024, 1))],
)
def test_shrinks_to_display_size_and_never_enlarges(size, expected):
    decoded = decode(saved(Image.new("RGB", size), "PNG"))
    assert (decoded.source_size, decoded.image.size) == (size, expected)


def test_large_jpeg_matches_a_full_decode_to_its_last_row():
    stripes = Image.effect_mandelbrot((1203, 61), (-2, -1, 1, 1), 30).resize((8203, 403))
    decoded = decode(saved(stripes, "JPEG", quality=95, exif=exif(6)))
    assert decoded.source_size == (403, 8203)
    expected = stripes.rotate(-90, expand=True).resize((50, 1024), Image.Resampling.LANCZOS)
    assert difference(decoded.image.convert("L"), expected).mean() < 0.5


def test_colour_under_transparent_pixels_does_not_bleed_when_shrinking():
    stripes = np.tile(np.array([[255, 255, 255, 255], [255, 0, 0, 0]], np.uint8), (8, 1500, 1))
    assert np.min(decode(saved(Image.fromarray(stripes), "PNG")).image) >= 254


@pytest.mark.parametrize(("data", "reason"), REFUSALS, ids=[reason for _, reason in REFUSALS])
def test_refusal_gives_the_reason(data, reason):
    with pytest.raises(InputError, match=reason):
        decode(data)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.98])
@pytest.mark.parametrize("file_format", FILES)
def test_refuses_a_file_cut_short(file_format, share):
    data = saved(picture(), file_format)
    with pytest.raises(InputError, match="damaged"):
        decode(data[: int(len(data) * share)])


def test_refuses_a_png_whose_pixels_fail_their_checksum():
    data = bytearray(FILES["PNG"])
    data[-13] ^= 1
    with pytest.raises(InputError, match="damaged"):
        decode(bytes(data))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(15_000, 15_000), (60_000, 60_000), (1, 100_000_000)])
def test_refuses_too_many_pixels_from_the_header(size, monkeypatch):
    header = png_chunk(b"IHDR", struct.pack(">II5B", *size, 8, 2, 0, 0, 0))
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("began to decode"))
    with pytest.raises(InputError, match="200 megapixels"):
        decode(FILES["PNG"][:8] + header + FILES["PNG"][33:])


def test_refuses_too_many_bytes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IMAGE_BYTES", len(FILES["PNG"]) - 1)
    with pytest.raises(InputError, match="over the limit"):
        decode(FILES["PNG"])


def test_threads_get_the_same_pixels():
    files = list(FILES.values()) * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(decode, files)) == [decode(data) for data in files]


def mutated_png(data, generator):
    """One chunk mutated under a correct checksum, so that the damage reaches the decoder."""
    chunks = split_png(data)
    target = generator.randrange(len(chunks) - 1)
    chunks[target] = chunks[target][0], mutated(chunks[target][1], generator)
    return data[:8] + b"".join(png_chunk(*chunk) for chunk in chunks)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file_format", FILES)
def test_mutated_file_is_decoded_or_refused(file_format):
    generator = random.Random(file_format)
    mutate = mutated_png if file_format == "PNG" else mutated
    outcomes = set()
    for _ in range(100):
        try:
            image = decode(mutate(FILES[file_format], generator)).image
            outcomes.add(image.mode)
            assert max(image.size) <= limits.DISPLAY_PX
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"RGB", "refused"}
