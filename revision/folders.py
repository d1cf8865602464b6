"""Revising plain files into a folder, with no database."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from cogsite.errors import InputError
from revision import maps
from revision.engine.conditions import ORIGINAL
from revision.revising import ENCODING_THREADS, Made, mean_of_thumbnails, revise_files
from studies.stimuli.imaging import limits
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.encoding import encode_png, encode_thumbnail

if TYPE_CHECKING:
    from revision.engine.reviser import Reviser

# By condition, the figures of one photograph's pictures.
Figures = dict[str, dict[str, Any]]


def check_paths(paths: Sequence[Path], out: Path) -> None:
    uses = Counter(path.stem.casefold() for path in paths)
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        if uses[path.stem.casefold()] > 1:
            raise InputError(
                f"Several photographs are called “{path.stem}” and would share a folder. Rename them."
            )
        if path.resolve().parent in [
            (out / other.stem).resolve() for other in paths if other.stem == path.parent.name
        ]:
            raise InputError(f"The results could overwrite {path}. Choose another folder for --out.")


def revise_into(
    out: Path,
    paths: Sequence[Path],
    reviser: "Reviser",
    *,
    conditions: Sequence[str],
    seed: int,
    with_maps: bool = False,
) -> Iterator[tuple[Path, Future[Figures]]]:
    """Write each photograph's folder while the next batch is revised, and yield its figures or its error."""
    mean_image = mean_of_thumbnails(_thumbnails(paths)) if reviser.recipe.baseline == "mean_image" else None
    write = partial(_write, with_maps=with_maps, least_difference=reviser.recipe.least_difference)
    writing: list[tuple[Path, Future[Figures]]] = []
    with ThreadPoolExecutor(ENCODING_THREADS) as threads:
        while paths:
            batch, paths = paths[: reviser.batch_size], paths[reviser.batch_size :]
            readers = [partial(_read, path) for path in batch]
            made = revise_files(reviser, readers, conditions=conditions, seed=seed, mean_image=mean_image)
            yield from writing
            writing = [
                (path, threads.submit(write, out / path.stem, each))
                for path, each in zip(batch, made, strict=True)
            ]
        yield from writing


def _read(path: Path) -> bytes:
    if path.stat().st_size > limits.MAX_IMAGE_BYTES:
        raise InputError(limits.FILE_TOO_LARGE)
    return path.read_bytes()


def _thumbnails(paths: Sequence[Path]) -> Iterator[bytes]:
    """As an upload would store them, so that a run of the same files has the same mean image."""
    for path in paths:
        # A bad file is reported when its turn comes.
        with suppress(InputError, OSError):
            yield encode_thumbnail(decode(_read(path)).image)


def _write(folder: Path, pending: Future[Made], *, with_maps: bool, least_difference: float) -> Figures:
    made = pending.result()
    images, figures = {ORIGINAL: made.original}, {}
    for condition, revised in made.results.items():
        images[condition] = Image.fromarray(revised.image)
        if with_maps:
            images |= {f"{condition}-{name}": maps.draw(revised.maps, name) for name in maps.NAMES}
        measures = revised.measures
        figures[condition] = asdict(measures) | {"flags": measures.flags(condition, least_difference)}
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        (folder / f"{name}.png").write_bytes(encode_png(image))
    return figures
