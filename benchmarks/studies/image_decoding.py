"""Times decoding and refusals on a 50-megapixel picture: `python -m benchmarks.studies.image_decoding`."""

import time
import zipfile
from collections.abc import Callable
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image
from skimage.data import coffee

from cogsite.errors import InputError
from studies.stimuli.imaging.archives import unpack
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_display

SIZE = (8688, 5792)


def main() -> None:
    photograph = _large_photograph()
    jpeg = _saved(photograph, "JPEG", quality=95)
    files = {
        "JPEG": jpeg,
        "PNG": _saved(photograph, "PNG", compress_level=1),
        "TIFF": _saved(photograph, "TIFF"),
        "JPEG cut in half": jpeg[: len(jpeg) // 2],
        "PNG of 400 megapixels": _saved(Image.new("1", (20_000, 20_000)), "PNG"),
    }
    for name, data in files.items():
        _report(f"{name}, {len(data) / 1e6:.1f} MB", partial(decode, data))
    for count in (10_001, 200_000):
        _report(f"Zip of {count:,} files", partial(unpack, "many.zip", _zip_of_empty_files(count)))
    _report("Display JPEG", partial(encode_display, decode(jpeg).image))


def _large_photograph() -> Image.Image:
    """Enlarged, with grain added so that it is no easier to compress than a camera's picture."""
    pixels = np.asarray(Image.fromarray(coffee()).resize(SIZE))
    grain = np.random.default_rng(0).integers(0, 12, pixels.shape, dtype=np.uint8)
    return Image.fromarray(np.minimum(pixels, 244) + grain)


def _saved(image: Image.Image, file_format: str, **options: int) -> bytes:
    file = BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def _zip_of_empty_files(count: int) -> BytesIO:
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(count):
            archive.writestr(f"{number}.jpg", b"")
    return file


def _report(name: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(3):
        start, outcome = time.perf_counter(), "done"
        try:
            work()
        except InputError:
            outcome = "refused"
        seconds.append(time.perf_counter() - start)
    print(f"{name}: {outcome} in {1000 * np.median(seconds):.1f} ms")


if __name__ == "__main__":
    main()
