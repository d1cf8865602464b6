"""Small image files made on the spot."""

import itertools
import struct
import zlib
from io import BytesIO

import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image

from tests.support.shared_data import DATA

FORMAT_SAMPLES = sorted(path for path in (DATA / "formats").glob("*.*") if path.suffix != ".csv")
D50 = (0.9642, 1.0, 0.8249)

pillow_heif.register_heif_opener()


def picture(mode="RGB", size=(48, 32)):
    """Smooth ramps that differ under every flip and turn."""
    x, y = np.meshgrid(np.linspace(0, 1, size[0]), np.linspace(0, 1, size[1]))
    channels = np.dstack([20 + 220 * x, 10 + 230 * y, 200 - 90 * (x + y), 255 * (1 - x)])
    return Image.fromarray(channels.astype(np.uint8)).convert(mode)


def saved(image, file_format, **options):
    file = BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def tiff(samples, **options):
    file = BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def split_png(data):
    offset, chunks = 8, []
    while offset < len(data):
        length, kind = struct.unpack_from(">I4s", data, offset)
        chunks.append((kind, data[offset + 8 : offset + 8 + length]))
        offset += length + 12
    return chunks


def png_with(image, **chunks):
    data = saved(image, "PNG")
    extra = b"".join(png_chunk(kind.encode(), content) for kind, content in chunks.items())
    return data[:33] + extra + data[33:]


def avif_with(primaries, curve):
    data = saved(picture(), "AVIF", quality=100, subsampling="4:4:4")
    offset = data.index(b"colrnclx") + 8
    return data[:offset] + struct.pack(">HH", primaries, curve) + data[offset + 4 :]


def mutated(data, generator):
    """The data with a few short runs overwritten or removed."""
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        start, length = generator.randrange(len(data) or 1), generator.choice([1, 1, 2, 4])
        data[start : start + length] = generator.choice(
            [generator.randbytes(length), b"\xff" * length, bytes(length), b""]
        )
    return bytes(data)


def difference(image, reference):
    """Absolute differences, in levels out of 255."""
    ours, theirs = np.asarray(image, float), np.asarray(reference, float)
    assert ours.shape == theirs.shape
    return np.abs(ours - theirs)


def adobe_profile(gamma=2.2, channels=(b"rXYZ", b"gXYZ", b"bXYZ")):
    """Adobe RGB's primaries, as a wide-gamut display has."""
    primaries = [_xyz(0.6097, 0.3111, 0.0195), _xyz(0.2053, 0.6257, 0.0609), _xyz(0.1492, 0.0632, 0.7446)]
    curves = dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], _gamma(gamma))
    return _profile(b"mntr", b"RGB XYZ ", dict(zip(channels, primaries, strict=True)) | curves)


def rgb_profile():
    """With red and green exchanged, so that ignoring the profile shows."""
    return adobe_profile(1.8, (b"gXYZ", b"rXYZ", b"bXYZ"))


def grey_profile(gamma):
    return _profile(b"mntr", b"GRAYXYZ ", {b"kTRC": _gamma(gamma)})


def cmyk_profile():
    """A press whose inks are all grey: full cyan prints L* 50, full black L* 0, and the others nothing."""
    lightness = [0 if k else 128 if c else 255 for c, _, _, k in itertools.product([0, 1], repeat=4)]
    grid = b"".join(bytes([level, 128, 128]) for level in lightness)
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + _fixed(*np.eye(3).flat) + ramp * 4 + grid + ramp * 3
    return _profile(b"prtr", b"CMYKLab ", {b"A2B0": table})


def _fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def _xyz(*numbers):
    return b"XYZ \0\0\0\0" + _fixed(*numbers)


def _gamma(exponent):
    return b"curv" + struct.pack(">4xIH2x", 1, round(exponent * 256))


def _profile(device, spaces, tags):
    tags = tags | {b"wtpt": _xyz(*D50)}
    start = 132 + 12 * len(tags)
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(content))
        body += content
    size = start + len(body)
    return (
        struct.pack(">I4xI4s8s12x4s28x12s48x", size, 0x02100000, device, spaces, b"acsp", _fixed(*D50))
        + table
        + body
    )
