"""Speed of the paper's features, of GIST against its plain definition, and of training on 2,000 images.

    python -m benchmarks.prediction.speed [--cache FILE]

Processor time is summed over threads, so it is about what one otherwise idle core would take.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.features.describing import square_pixels
from analysis.features.gist import gist
from analysis.features.learners import sources_of
from analysis.features.pictures import Picture
from analysis.features.spaces import Space
from analysis.prediction.methods import build_method
from analysis.prediction.report.training_report import training_files
from analysis.prediction.settings import Settings
from analysis.prediction.training import RatedImages, train_predictor
from analysis.prediction.workspace import Workspace
from benchmarks.prediction.data import options_parser, rated_images, read_options
from tests.analysis.prediction.plain_gist import plain_gist

TRAINING_IMAGES = 2000


def timed(work: Callable[[], object]) -> np.ndarray:
    """Seconds of processor time, and on the clock."""
    start = np.array([time.process_time(), time.perf_counter()])
    work()
    return np.array([time.process_time(), time.perf_counter()]) - start


def paper_features(pictures: list[Picture]) -> None:
    spaces = build_method("kernel_sum", Settings()).spaces
    with tempfile.TemporaryDirectory() as empty:
        features = Workspace(Path(empty) / "cache").describer([]).describe(pictures, sources_of(spaces))
    for name in spaces:
        Space.fit(name, features, np.random.default_rng(0))


def train_and_report(images: RatedImages, method: str, workspace: Workspace) -> None:
    training_files(train_predictor(images, Settings(method), workspace), images.pictures, title="Timing")


def main() -> None:
    workspace = Workspace(read_options(options_parser(__doc__)).cache)
    sets = [rated_images(name) for name in ("oasis", "raise", "savoias", "omi")]
    pictures = [picture for images in sets for picture in images.pictures][:TRAINING_IMAGES]

    pixels = [square_pixels(picture.decode()) for picture in pictures[:40]]
    fast, plain = np.array([[describe(each) for each in pixels] for describe in (gist, plain_gist)])
    error = (np.linalg.norm(fast - plain, axis=1) / np.linalg.norm(plain, axis=1)).max()
    seconds = sum(
        np.array([timed(partial(describe, each))[0] for describe in (gist, plain_gist)]) for each in pixels
    )
    print(f"GIST: {seconds[1] / seconds[0]:.1f} times the plain version's speed, and within {error:.1%}")

    processor, clock = 300 / timed(partial(paper_features, pictures[:300]))
    print(f"599 features from files: {processor:.0f} images a processor second, {clock:.0f} by the clock")

    # Each set's first rating, standardised, makes one target that can be learnt.
    firsts = [images.ratings.iloc[:, 0] for images in sets]
    target = pd.concat([(ratings - ratings.mean()) / ratings.std() for ratings in firsts])[:TRAINING_IMAGES]
    images = RatedImages(pictures, target.to_frame("rating"))
    sources = {"outline", *sources_of(build_method("default", Settings()).spaces)}
    workspace.describer(workspace.find(Settings().embeddings)).describe(pictures, sources)
    for method in ("default", "kernel_sum", "late_fusion"):
        processor, clock = timed(partial(train_and_report, images, method, workspace))
        print(f"Training {method}: {processor:.0f} s of processor, {clock:.0f} s by the clock")


if __name__ == "__main__":
    main()
