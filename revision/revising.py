"""From image files to revised pictures, for workers and for the command alike."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cogsite.errors import InputError
from revision.engine.recipe import Recipe, RevisionError
from revision.engine.results import Revised
from revision.errors import as_input_errors
from revision.installation import weights_folder
from studies.stimuli.images import content_hash
from studies.stimuli.imaging.decoding import decode

if TYPE_CHECKING:
    from revision.engine.reviser import Original, Reviser

ENCODING_THREADS = min(16, os.cpu_count() or 1)

Reader = Callable[[], bytes]


@dataclass(frozen=True)
class Made:
    original: Image.Image
    results: dict[str, Revised]


@lru_cache(maxsize=1)
def reviser_for(recipe: Recipe, device: str) -> "Reviser":
    from revision.engine.reviser import Reviser

    with as_input_errors():
        return Reviser(recipe, device=device, weights_dir=weights_folder())


def mean_of_thumbnails(thumbnails: Iterable[bytes]) -> NDArray[np.uint8]:
    from revision.engine.marginals.mean_image import mean_image

    return mean_image(np.array(Image.open(BytesIO(data))) for data in thumbnails)


def revise_files(reviser: "Reviser", readers: Sequence[Reader], **options: Any) -> list[Future[Made]]:
    """Decode and revise one batch. Each future is done, and holds the pictures or the reason for none."""
    _release_freed_memory()
    # One at a time, because each may be a whole 50-megapixel picture.
    with ThreadPoolExecutor(1) as thread:
        decoded = [thread.submit(_original, read) for read in readers]
    _release_freed_memory()
    originals = [future.result() for future in decoded if not future.exception()]
    with as_input_errors():
        outcomes = iter(reviser.revise(originals, **options))
    made: list[Future[Made]] = [Future() for _ in readers]
    for source, future in zip(decoded, made, strict=True):
        if error := source.exception():
            future.set_exception(error)
        elif isinstance(outcome := next(outcomes), RevisionError):
            future.set_exception(InputError(str(outcome)))
        else:
            future.set_result(Made(Image.fromarray(source.result().image), outcome))
    return made


def _release_freed_memory() -> None:
    """glibc keeps what each thread frees, so the peaks of decoding and encoding would add up."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _original(read: Reader) -> "Original":
    from revision.engine.reviser import Original

    data = read()
    return Original(np.array(decode(data).image), content_hash(data))
