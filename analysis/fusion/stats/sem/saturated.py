"""The saturated model, whose means and covariances are all free. Fit indices compare a model with it."""

from contextlib import suppress

import numpy as np
from numpy.linalg import LinAlgError
from scipy import linalg, optimize

from analysis.fusion.stats.missing.normal import (
    SINGULAR,
    Likelihood,
    Moments,
    Patterns,
    expectation_maximisation,
)

_LEVEL = 0.01
"""The steepest slope of the deviance at a maximum. Each row that it collapses onto would add 2."""


def rough_moments(patterns: Patterns) -> Moments:
    """Moments to start a search from. One row's worth of ridge makes them exist whatever the gaps."""
    return expectation_maximisation(patterns, ridge=1, tolerance=1e-3)


def saturated_moments(patterns: Patterns) -> Moments | None:
    """The likeliest moments of standardised columns, or None if the likelihood rises without end.

    It does when fewer rows than columns share a pattern, unless other rows hold it at a local maximum.
    A few rows that join two tables often put the maximum at a singular matrix whose observed parts are
    all proper. EM never arrives there, so the search goes on over a square root of the matrix.
    """
    with suppress(LinAlgError):
        return expectation_maximisation(patterns, iterations=200)
    start = rough_moments(patterns)
    mean, root = start.mean, np.linalg.cholesky(start.covariance)
    # Columns that nearly repeat each other stall the first search, and the second has better axes.
    for _ in range(2):
        mean, root = _search(patterns, mean, root)
        likelihood = Likelihood.at(patterns, mean, root @ root.T)
        if np.abs(_slopes(root, root, likelihood)).max() < _LEVEL:
            return Moments(mean, root @ root.T, likelihood.deviance)
    return None


def redundant_columns(values: np.ndarray, patterns: Patterns) -> list[int]:
    """Standardised columns of which one is a combination of the others in most of the rows that hold it."""
    seen = ~np.isnan(values)
    for observed in patterns.observed:
        columns = np.flatnonzero(observed)
        # Fewer columns are held by more rows, in which a dependence may turn out to have been chance.
        while len(columns):
            rows = values[np.ix_(seen[:, columns].all(axis=1), columns)]
            sizes, directions = linalg.eigh(np.atleast_2d(np.cov(rows, rowvar=False, bias=True)))
            involved = np.linalg.norm(directions[:, sizes < SINGULAR], axis=1) > 1e-4
            if involved.all():
                if len(rows) > max(len(columns), seen[:, columns].sum(axis=0).min() / 2):
                    return columns.tolist()
                break
            columns = columns[involved]
    return []


def _search(patterns: Patterns, origin: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A likelier mean and root of the covariance. The present ones serve as the coordinates."""
    n, size, first = patterns.n, len(origin), Likelihood.at(patterns, origin, axes @ axes.T).deviance

    def at(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return origin + axes @ point[:size], axes @ point[size:].reshape(size, size)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        mean, root = at(point)
        with suppress(LinAlgError):
            likelihood = Likelihood.at(patterns, mean, root @ root.T)
            if likelihood.precisions.max() < 1 / SINGULAR:
                return (likelihood.deviance - first) / n, _slopes(axes, root, likelihood) / n
        # Any value above the first turns the search back from a collapse.
        return 1.0, np.zeros(len(point))

    start, limits = np.append(np.zeros(size), np.eye(size)), {"ftol": 0, "gtol": 1e-8, "maxfun": 1000}
    return at(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=limits).x)


def _slopes(axes: np.ndarray, root: np.ndarray, likelihood: Likelihood) -> np.ndarray:
    return np.append(axes.T @ likelihood.by_mean, 2 * axes.T @ likelihood.by_covariance @ root)
