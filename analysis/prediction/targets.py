"""Check what is to be predicted, and divide the images into folds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.features.folds import assign_folds
from analysis.prediction.settings import Settings
from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError

MIN_IMAGES, MAX_IMAGES = 10, 10_000
MIN_GROUPS = 5
_FEW_IMAGES = 100


@dataclass(frozen=True)
class Target:
    name: str
    classify: bool
    threshold: float
    """A rating above this is positive."""


def choose_targets(ratings: pd.DataFrame, settings: Settings) -> list[Target]:
    if unknown := [name for name in settings.thresholds if name not in ratings]:
        raise InputError(f"A threshold is given for {name_some(unknown)}, which is not a target.")
    if len(ratings) > MAX_IMAGES:
        raise InputError(f"Training takes up to {MAX_IMAGES:,} images, and there are {len(ratings):,}.")
    return [_target(name, ratings[name].dropna(), settings) for name in ratings.columns]


def learnable_values(ratings: pd.DataFrame, targets: list[Target]) -> np.ndarray:
    """(image, target): the ratings, or 0 and 1 for a target to classify."""
    values = ratings.to_numpy(dtype=float)
    classes = np.where(np.isnan(values), np.nan, values > [target.threshold for target in targets])
    return np.where([target.classify for target in targets], classes, values)


def choose_folds(
    values: np.ndarray, targets: list[Target], groups: np.ndarray, settings: Settings
) -> np.ndarray:
    for target, column in zip(targets, values.T, strict=True):
        if (count := len(set(groups[~np.isnan(column)]))) < MIN_GROUPS:
            raise InputError(
                f"The images rated on “{target.name}” form only {counted(count, 'group')} of related "
                f"images, and testing a predictor needs at least {MIN_GROUPS}."
            )
    folds = assign_folds(groups, settings.folds, settings.seed, values)
    for fold in np.unique(folds):
        for target, distinct in zip(targets, pd.DataFrame(values[folds != fold]).nunique(), strict=True):
            if distinct < 2:
                raise InputError(
                    f"“{target.name}” varies within one fold only, so a predictor cannot be both trained "
                    "and tested on it. It needs more images with the rarer values."
                )
    return folds


def size_warnings(ratings: pd.DataFrame) -> Iterator[str]:
    if few := [str(name) for name, count in ratings.count().items() if count < _FEW_IMAGES]:
        yield (
            f"Fewer than {_FEW_IMAGES} images were rated on {name_some(few)}. Predictions and their "
            "intervals will be rough; a few hundred images do much better."
        )


def _target(name: str, ratings: pd.Series, settings: Settings) -> Target:
    if len(ratings) < MIN_IMAGES:
        raise InputError(
            f"“{name}” has ratings for {counted(len(ratings), 'image')}. Training needs at least "
            f"{MIN_IMAGES}, and a few hundred to be useful."
        )
    if ratings.nunique() < 2:
        raise InputError(f"“{name}” is the same for every image, so there is nothing to predict.")
    two_valued = ratings.nunique() == 2
    usual = (
        ratings.unique().mean()
        if two_valued
        else min(ratings.median(), ratings[ratings < ratings.max()].max())
    )
    threshold = float(settings.thresholds.get(name, usual))
    if not ratings.min() <= threshold < ratings.max():
        raise InputError(
            f"The threshold {threshold:g} leaves every image on one side: “{name}” runs from "
            f"{ratings.min():g} to {ratings.max():g}."
        )
    return Target(name, settings.classify or two_valued, threshold)
