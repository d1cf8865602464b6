"""How large an upload may be, and the sizes at which images are shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from cogsite.errors import InputError

GIGABYTE = 1_000_000_000

# An uncompressed 16-bit TIFF of a 50-megapixel photograph is 0.3 GB.
MAX_IMAGE_BYTES = 1 * GIGABYTE
MAX_PIXELS = 200_000_000
# Decoders spend memory and time per row, so a very long, thin image costs more than its area suggests.
MAX_SIDE_PX = 65_535

MAX_ZIP_BYTES = 4 * GIGABYTE
MAX_ZIP_FILES = 10_000
MAX_UNZIPPED_BYTES = 8 * GIGABYTE

DISPLAY_PX = 1024
THUMBNAIL_PX = 256

FILE_TOO_LARGE = f"The file is over the limit of {MAX_IMAGE_BYTES / GIGABYTE:g} GB. Save a smaller copy."


class OutOfMemory(InputError):
    def __init__(self) -> None:
        super().__init__("There is not enough memory to read this image. Save a copy with fewer pixels.")


@contextmanager
def within_memory() -> Iterator[None]:
    """Around the work on one image. Its memory is free again afterwards, so the others can go on."""
    try:
        yield
    except MemoryError as error:
        raise OutOfMemory from error
