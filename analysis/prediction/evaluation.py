"""How well held-out scores agree with ratings, with intervals from resampling whole groups of images."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.prediction.targets import Target

RESAMPLES = 1000


@dataclass(frozen=True)
class Evaluation:
    targets: list[Target]
    ratings: pd.DataFrame
    """By image name and target."""
    groups: np.ndarray
    folds: np.ndarray
    scores: Mapping[str, np.ndarray]
    """Held-out (image, target) scores by method. The first method is the one that others are set against."""
    seed: int

    @cached_property
    def performance(self) -> pd.DataFrame:
        """A row for each target, method and statistic, with its difference from the first method's."""
        rows = []
        for number, target in enumerate(self.targets):
            rated = self.ratings[target.name].notna().to_numpy()
            ratings = self.ratings[target.name].to_numpy()[rated]
            counts = _resampled_counts(self.groups[rated], np.random.default_rng(self.seed))
            first: dict[str, np.ndarray] = {}
            for method, scores in self.scores.items():
                found = statistics(scores[rated, number], ratings, target.threshold, counts)
                first = first or found
                for statistic, values in found.items():
                    estimates = *_with_interval(values), *_with_interval(values - first[statistic])
                    rows.append((target.name, method, statistic, len(ratings), *estimates))
        estimated = ["value", "ci_low", "ci_high", "difference", "difference_low", "difference_high"]
        return pd.DataFrame(rows, columns=["target", "method", "statistic", "images", *estimated])

    def held_out(self, target: Target, method: str) -> pd.DataFrame:
        """A row for each image rated on the target, indexed by its place among all the images."""
        table = pd.DataFrame(
            {
                "image": self.ratings.index,
                "group": self.groups + 1,
                "fold": self.folds + 1,
                "rating": self.ratings[target.name].to_numpy(),
                "model_prediction": self.scores[method][:, self.targets.index(target)],
            }
        )
        return table.dropna(subset="rating")


def statistics(
    scores: np.ndarray, ratings: np.ndarray, threshold: float, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """Spearman's correlation and the AUC in each (sample, image) row of how often each image is drawn."""
    predicted, rated = _centred_ranks(scores, counts), _centred_ranks(ratings, counts)
    positive = counts * (ratings > threshold)
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = (counts * predicted**2).sum(axis=1) * (counts * rated**2).sum(axis=1)
        pairs = positive.sum(axis=1) * (counts - positive).sum(axis=1)
        return {
            "spearman": (counts * predicted * rated).sum(axis=1) / np.sqrt(spreads),
            "auc": 0.5 + (positive * predicted).sum(axis=1) / np.where(pairs, pairs, np.nan),
        }


def _centred_ranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Mid-ranks less their mean. The order is the same in every sample, so it is found once."""
    order = np.argsort(values, kind="stable")
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    tied = np.add.reduceat(counts[:, order], np.cumsum(sizes) - sizes, axis=1)
    up_to = np.cumsum(tied, axis=1)
    return (up_to - tied / 2 - up_to[:, -1:] / 2)[:, level]


def _resampled_counts(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The first row is the sample as it is."""
    distinct, group = np.unique(groups, return_inverse=True)
    drawn = rng.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)
    return np.vstack([np.ones(len(groups)), drawn[:, group]])


def _with_interval(values: np.ndarray) -> tuple[float, float, float]:
    low, high = pd.Series(values[1:]).quantile([0.025, 0.975])
    return float(values[0]), low, high
