"""Whether an image lies far from the training images, in the features that the predictor uses."""

from functools import reduce

import numpy as np

from analysis.features.kernels import Distances

NEIGHBOURS = 3
USUAL_SHARE = 0.98
# Five times the share of the training images that are themselves past the limit.
MANY_UNLIKE = 0.1


def many_are_unlike(unlike: int, *, of: int) -> bool:
    """Whether a report should warn that the predictor's tested accuracy may not hold."""
    return unlike > MANY_UNLIKE * of


def is_unlike(distances: Distances, limits: list[float]) -> np.ndarray:
    views = zip(_views(distances), limits, strict=True)
    return np.any([_to_neighbours(view) > limit for view, limit in views], axis=0)


def novelty_limits(among_training: Distances, groups: np.ndarray) -> list[float]:
    """What few training images exceed, when none may count its own group among its neighbours."""
    related = groups[:, None] == groups
    nearest = (_to_neighbours(np.where(related, np.inf, view)) for view in _views(among_training))
    return [float(np.quantile(each, USUAL_SHARE)) for each in nearest]


def _views(distances: Distances) -> list[np.ndarray]:
    """All features together show an unusual look. An unusual subject shows best in the summary tokens."""
    summaries = [each for name, each in distances.items() if name.endswith("_summary")]
    return [reduce(np.add, view) / len(view) for view in (list(distances.values()), summaries) if view]


def _to_neighbours(distances: np.ndarray) -> np.ndarray:
    return np.partition(distances, NEIGHBOURS - 1, axis=1)[:, :NEIGHBOURS].mean(axis=1)
