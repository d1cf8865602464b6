"""The real rated images, and the options, that the prediction benchmarks share."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pandas as pd

from analysis.prediction.rating_table import read_rated_images
from analysis.prediction.training import RatedImages
from benchmarks.data import DATA

TARGETS = {"oasis": ["valence", "arousal", "beauty"], "raise": ["realness"], "savoias": ["complexity"]}


def options_parser(about: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=about)
    parser.add_argument(
        "--cache", type=Path, default=Path("build/features.sqlite3"), help="the feature cache"
    )
    return parser


def read_options(parser: ArgumentParser) -> Namespace:
    options = parser.parse_args()
    if not DATA.is_dir():
        print("Skipped: no test data. Set COGSITE_TEST_DATA.")
        sys.exit()
    return options


def rated_images(name: str, group: str | None = None) -> RatedImages:
    table = DATA / "ratings" / f"{name}.csv"
    targets = TARGETS.get(name) or list(pd.read_csv(table).select_dtypes("number"))
    return read_rated_images(table.read_bytes(), name=name, targets=targets, folder=DATA, group=group)
