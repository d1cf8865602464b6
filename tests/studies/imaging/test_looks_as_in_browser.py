import base64
import shutil
import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_display
from tests.studies.imaging.samples import (
    FORMAT_SAMPLES,
    avif_with,
    difference,
    exif,
    grey_profile,
    picture,
    png_with,
    rgb_profile,
    saved,
)
from tests.support.shared_data import needs_data

DRAW_ON_WHITE = """async (base64) => {
    const image = new Image();
    image.src = `data:image/png;base64,${base64}`;  // The browser goes by the bytes, not by this type.
    await image.decode();
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""

LINEAR = struct.pack(">I", 100_000)
GAMMA_22 = struct.pack(">I", 45_455)
WIDE_PRIMARIES = struct.pack(">8I", 34570, 35850, 68000, 32000, 21000, 71000, 15000, 6000)
SRGB_PRIMARIES = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
XMP_ORIENTATION = b'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/>'
DEEP_GREY = Image.fromarray(np.asarray(picture("L")).astype(np.uint16) * 257)
SECOND_FRAME = {"save_all": True, "append_images": [picture().rotate(180)]}

MADE_FILES = {
    **{f"jpeg orientation {n}": saved(picture(), "JPEG", exif=exif(n)) for n in range(10)},
    "jpeg orientation in xmp only": saved(picture(), "JPEG", xmp=XMP_ORIENTATION),
    "jpeg damaged exif": saved(picture(), "JPEG", exif=b"Exif\0\0nonsense"),
    "jpeg grey": saved(picture("L"), "JPEG"),
    "jpeg cmyk": saved(picture("CMYK"), "JPEG"),
    "jpeg rgb profile": saved(picture(), "JPEG", icc_profile=rgb_profile()),
    "jpeg grey profile": saved(picture("L"), "JPEG", icc_profile=grey_profile(1.4)),
    "jpeg grey with rgb profile": saved(picture("L"), "JPEG", icc_profile=rgb_profile()),
    "jpeg rgb with grey profile": saved(picture(), "JPEG", icc_profile=grey_profile(1.4)),
    "jpeg broken profile": saved(picture(), "JPEG", icc_profile=rgb_profile()[:100]),
    "mpo": saved(picture(), "MPO", exif=exif(6), **SECOND_FRAME),
    "png orientation": saved(picture(), "PNG", exif=exif(6)),
    "png gamma 2.2": png_with(picture(), gAMA=GAMMA_22),
    **{
        f"png gamma {n}": png_with(picture(), gAMA=struct.pack(">I", n))
        for n in (0, 43_000, 44_000, 47_000, 48_000)
    },
    "png gamma 2.2 with srgb primaries": png_with(picture(), gAMA=GAMMA_22, cHRM=SRGB_PRIMARIES),
    "png linear": png_with(picture(), gAMA=LINEAR),
    "png chromaticities": png_with(picture(), gAMA=GAMMA_22, cHRM=WIDE_PRIMARIES),
    "png chromaticities alone": png_with(picture(), cHRM=WIDE_PRIMARIES),
    "png impossible chromaticities": png_with(picture(), gAMA=LINEAR, cHRM=bytes(32)),
    "png srgb before gamma": png_with(picture(), sRGB=b"\0", gAMA=LINEAR),
    **{
        f"png cicp primaries {n}": png_with(picture(), cICP=bytes([n, 13, 0, 1]))
        for n in (1, 4, 5, 6, 7, 8, 9, 11, 12, 22)
    },
    **{
        f"png cicp curve {n}": png_with(picture(), cICP=bytes([1, n, 0, 1]))
        for n in (1, 4, 5, 6, 7, 8, 11, 14, 15, 17)
    },
    "png profile with alpha": saved(picture("RGBA"), "PNG", icc_profile=rgb_profile()),
    "png profile with palette": saved(picture().quantize(), "PNG", icc_profile=rgb_profile()),
    "png grey profile with alpha": saved(picture("LA"), "PNG", icc_profile=grey_profile(1.0)),
    "png colour key": saved(picture(), "PNG", transparency=picture().getpixel((0, 0))),
    "png grey key": saved(picture("L"), "PNG", transparency=picture("L").getpixel((9, 9))),
    "png 16-bit grey key": saved(DEEP_GREY, "PNG", transparency=DEEP_GREY.getpixel((9, 9))),
    "png animated": saved(picture(), "PNG", **SECOND_FRAME),
    "png animated with poster": saved(picture(), "PNG", default_image=True, **SECOND_FRAME),
    "webp profile": saved(picture("RGBA"), "WEBP", icc_profile=rgb_profile()),
    "webp animated": saved(picture(), "WEBP", **SECOND_FRAME),
    "gif animated": saved(picture(), "GIF", **SECOND_FRAME),
    "bmp": saved(picture(), "BMP"),
    "bmp palette": saved(picture("P"), "BMP"),
    "avif display p3": avif_with(primaries=12, curve=13),
    "avif bt.709": avif_with(primaries=1, curve=1),
    "avif linear bt.2020": avif_with(primaries=9, curve=8),
    "avif mirrored": saved(picture(), "AVIF", exif=exif(5), subsampling="4:4:4"),
}


@pytest.fixture(scope="module")
def render():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def render(data):
            png = page.evaluate(DRAW_ON_WHITE, base64.b64encode(data).decode())
            return Image.open(BytesIO(base64.b64decode(png))).convert("RGB")

        yield render


def assert_looks_like(decoded, rendered):
    assert decoded.source_size == rendered.size
    errors = difference(decoded.image, rendered.resize(decoded.image.size, Image.Resampling.LANCZOS))
    assert errors.mean() < 1
    assert np.percentile(errors, 99) <= 3


@needs_data
@pytest.mark.parametrize(
    "path",
    [path for path in FORMAT_SAMPLES if path.suffix not in (".tiff", ".heic", ".heif")],
    ids=lambda path: path.name,
)
def test_sample_file_looks_as_in_chromium(render, path):
    assert_looks_like(decode(path.read_bytes()), render(path.read_bytes()))


@pytest.mark.parametrize("name", MADE_FILES)
def test_made_file_looks_as_in_chromium(render, name):
    assert_looks_like(decode(MADE_FILES[name]), render(MADE_FILES[name]))


@pytest.mark.parametrize("file_format", ["TIFF", "HEIF"])
def test_profile_acts_as_in_png_where_chromium_has_no_decoder(render, file_format):
    lossless = {"quality": -1, "chroma": 444, "matrix_coefficients": 0} if file_format == "HEIF" else {}
    image = picture("RGBA")
    image.info["icc_profile"] = rgb_profile()
    assert_looks_like(decode(saved(image, file_format, **lossless)), render(saved(image, "PNG")))


def test_heif_nclx_acts_as_png_cicp(render):
    heif = saved(
        picture(),
        "HEIF",
        quality=-1,
        chroma=444,
        matrix_coefficients=0,
        color_primaries=12,
        transfer_characteristics=13,
    )
    assert_looks_like(decode(heif), render(png_with(picture(), cICP=bytes([12, 13, 0, 1]))))


def test_participant_sees_what_the_researcher_saw(render):
    upload = saved(picture(size=(300, 200)), "PNG", icc_profile=rgb_profile(), exif=exif(8))
    assert difference(render(encode_display(decode(upload).image)), render(upload)).mean() < 1
