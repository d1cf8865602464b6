"""Score images with a scorer that a package provides."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import EntryPoint

import numpy as np

from analysis.features.cache import FeatureCache
from analysis.features.pictures import Picture
from analysis.prediction.workspace import Workspace
from analysis.scoring.measures import Measure
from analysis.scoring.plugins import Scorer
from analysis.scoring.sets import SetImage
from cogsite.common.wording import counted
from cogsite.errors import InputError
from revision.errors import as_input_errors

# Few, because the images are held at their full size.
_BATCH = 8


def plugged_measure(
    point: EntryPoint, images: Sequence[SetImage], workspace: Workspace, report: Callable[[float], None]
) -> Measure:
    from revision.engine.networks.devices import choose_device

    with as_input_errors():
        device = str(choose_device(workspace.device))
    with _blaming(point):
        scorer = point.load()(device)
        if not isinstance(scorer, Scorer):
            raise TypeError(f"{point.value} must return a Scorer")
        threshold = None if scorer.threshold is None else float(np.float32(scorer.threshold))
    # Equal files are scored once, so that rounding in another batch cannot pass for an improvement.
    pictures = {image.picture.digest: image.picture for image in images}
    cache, key = FeatureCache(workspace.cache_file), f"scorer-{point.value}-{scorer.version}"
    scores = cache.get(key, list(pictures))
    missing = [picture for digest, picture in pictures.items() if digest not in scores]
    for start in range(0, len(missing), _BATCH):
        new = _score_batch(point, scorer, missing[start : start + _BATCH])
        if scorer.version:
            cache.put({(key, digest): score for digest, score in new.items()})
        scores |= new
        report(len(scores) / len(pictures))
    package = f" From the package {point.dist.name} {point.dist.version}." if point.dist else ""
    values = np.concatenate([scores[image.picture.digest] for image in images], dtype=float)
    return Measure(scorer.measure, scorer.about + package, values, threshold, scorer=point.name)


def _score_batch(point: EntryPoint, scorer: Scorer, batch: Sequence[Picture]) -> dict[str, np.ndarray]:
    """In single precision, as the cache holds them, so that a second run gives the same numbers."""
    decoded = [picture.decode().convert("RGB") for picture in batch]
    with _blaming(point):
        values = [float(value) for value in scorer.score(decoded)]
    if len(values) != len(batch):
        gave = f"{counted(len(values), 'score')} for {counted(len(batch), 'image')}"
        raise InputError(f"The scorer “{point.name}” gave {gave}.")
    for picture, value in zip(batch, values, strict=True):
        if not np.isfinite(value):
            raise InputError(f"The scorer “{point.name}” gave {value} for {picture.name}.")
    return {
        picture.digest: np.array([value], np.float32) for picture, value in zip(batch, values, strict=True)
    }


@contextmanager
def _blaming(point: EntryPoint) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Another package's code may raise anything.
        raise InputError(f"The scorer “{point.name}” failed. {type(error).__name__}: {error}") from error
