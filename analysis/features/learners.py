"""Fit a learner to several targets, and score new images with the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.features.describing import Features
from analysis.features.encoders import encoder_of
from analysis.features.kernels import Distances, Expansion, Learner, Problem
from analysis.features.spaces import Space


@dataclass(frozen=True)
class Method:
    spaces: Sequence[str]
    learn: Learner


@dataclass(frozen=True)
class Examples:
    features: Features
    values: np.ndarray
    """(image, target), with NaN for what was not rated. Classes are 0 and 1."""
    classify: Sequence[bool]
    groups: np.ndarray

    def take(self, rows: np.ndarray, spaces: Sequence[str]) -> "Examples":
        features = {name: self.features[name][rows] for name in sources_of(spaces)}
        return replace(self, features=features, values=self.values[rows], groups=self.groups[rows])


@dataclass(frozen=True)
class FittedLearner:
    spaces: list[Space]
    expansions: list[Expansion]
    """One for each target."""

    def distances(self, features: Features | None = None) -> Distances:
        return {space.name: space.distances(features) for space in self.spaces}

    def scores(self, distances: Distances) -> np.ndarray:
        """(image, target): a rating in its own units, or a score that rises with the positive class."""
        rows = len(distances[self.spaces[0].name])
        scores = np.zeros((rows, 1)) + [expansion.intercept for expansion in self.expansions]
        for name, gamma in sorted({key for expansion in self.expansions for key in expansion.terms}):
            kernel = np.exp(-gamma * distances[name].astype(float))
            for target, expansion in enumerate(self.expansions):
                if (name, gamma) in expansion.terms:
                    scores[:, target] += kernel @ expansion.terms[name, gamma]
        return scores


def sources_of(spaces: Sequence[str]) -> set[str]:
    """The features from which these spaces are made."""
    return {source for name in spaces for source in encoder_of(name).sources}


def fit_learner(method: Method, examples: Examples, seed: int) -> FittedLearner:
    rng = np.random.default_rng(seed)
    spaces = [Space.fit(name, examples.features, rng) for name in method.spaces]
    distances = {space.name: space.distances() for space in spaces}
    rated = ~np.isnan(examples.values)
    alike: dict[tuple[bytes, bool], list[int]] = {}
    for target, classify in enumerate(examples.classify):
        alike.setdefault((rated[:, target].tobytes(), classify), []).append(target)
    expansions = {}
    for (_, classify), targets in alike.items():
        rows = rated[:, targets[0]]
        values = examples.values[np.ix_(rows, targets)]
        centres, spreads = values.mean(axis=0), values.std(axis=0)
        among = distances if rows.all() else {name: d[np.ix_(rows, rows)] for name, d in distances.items()}
        learnt = method.learn(
            Problem(among, (values - centres) / spreads, examples.groups[rows], classify, seed)
        )
        for target, expansion, centre, spread in zip(targets, learnt, centres, spreads, strict=True):
            expansions[target] = _in_original_units(expansion, rows, centre, spread)
    return FittedLearner(spaces, [expansions[target] for target in sorted(expansions)])


def held_out_scores(
    method: Method,
    examples: Examples,
    folds: np.ndarray,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """(image, target): each image's scores from a learner that saw nothing of its fold."""
    scores = np.empty(examples.values.shape)
    for fold in np.unique(folds):
        learner = fit_learner(method, examples.take(folds != fold, method.spaces), seed)
        tested = examples.take(folds == fold, method.spaces)
        scores[folds == fold] = learner.scores(learner.distances(tested.features))
        advance()
    return scores


def _in_original_units(expansion: Expansion, rows: np.ndarray, centre: float, spread: float) -> Expansion:
    terms = {key: np.zeros(len(rows)) for key in expansion.terms}
    for key, coefficients in expansion.terms.items():
        terms[key][rows] = spread * coefficients
    return Expansion(float(centre + spread * expansion.intercept), terms, expansion.choices)
