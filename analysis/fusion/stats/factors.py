"""Exploratory factor analysis by maximum likelihood (Jöreskog 1967), with oblique rotations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize

from analysis.fusion.stats.missing.normal import to_correlation

MIN_UNIQUENESS = 0.005


@dataclass(frozen=True)
class FactorAnalysis:
    loadings: pd.DataFrame
    """Attributes by factors: the strongest factor first, each with its largest loading positive."""
    correlations: pd.DataFrame
    uniqueness: pd.Series
    chisq: float
    """With Bartlett's correction."""
    df: int

    @property
    def at_bound(self) -> list[str]:
        """Attributes that the factors explain entirely, which is a sign of too many or too few factors."""
        return list(self.uniqueness.index[self.uniqueness < MIN_UNIQUENESS * 1.01])


def degrees_of_freedom(attributes: int, factors: int) -> int:
    return ((attributes - factors) ** 2 - attributes - factors) // 2


def most_factors(attributes: int) -> int:
    return max((k for k in range(attributes) if degrees_of_freedom(attributes, k) >= 0), default=0)


def factor_analysis(correlation: pd.DataFrame, *, factors: int, n: int, rotation: str) -> FactorAnalysis:
    """`rotation` is one of ROTATIONS, and `factors` at most `most_factors`."""
    loadings, uniqueness, discrepancy = _extract(correlation.to_numpy(), factors)
    transform = ROTATIONS[rotation](loadings) if factors > 1 else np.eye(1)
    rotated = loadings @ transform
    signs = np.sign(rotated[np.abs(rotated).argmax(axis=0), range(factors)])
    transform = (transform * signs)[:, np.argsort(-(rotated**2).sum(axis=0))]
    names = [f"factor_{number + 1}" for number in range(factors)]
    size = len(correlation)
    return FactorAnalysis(
        loadings=pd.DataFrame(loadings @ transform, correlation.index, names),
        correlations=pd.DataFrame(np.linalg.inv(transform.T @ transform), names, names),
        uniqueness=pd.Series(uniqueness, correlation.index),
        chisq=(n - 1 - (2 * size + 5) / 6 - 2 * factors / 3) * discrepancy,
        df=degrees_of_freedom(size, factors),
    )


def parallel_analysis(correlation: pd.DataFrame, *, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each eigenvalue beside the 95th percentile of those from uncorrelated data (Horn 1965)."""
    size = len(correlation)
    roots = np.tril(rng.standard_normal((200, size, size)), -1)
    roots[:, range(size), range(size)] = np.sqrt(
        rng.chisquare(max(n - 1, size) - np.arange(size), (200, size))
    )
    chance = np.quantile(np.linalg.eigvalsh(to_correlation(roots @ roots.swapaxes(1, 2))), 0.95, axis=0)[::-1]
    observed = np.linalg.eigvalsh(correlation)[::-1]
    kept = np.logical_and.accumulate(observed > chance)
    return pd.DataFrame(
        {"number": range(1, size + 1), "eigenvalue": observed, "chance": chance, "kept": kept}
    )


def _extract(correlation: np.ndarray, factors: int) -> tuple[np.ndarray, np.ndarray, float]:
    def spectrum(log_uniqueness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = np.exp(-log_uniqueness / 2)
        values, vectors = np.linalg.eigh(correlation * np.outer(scale, scale))
        return values[::-1], vectors[:, ::-1]

    def discrepancy(log_uniqueness: np.ndarray) -> tuple[float, np.ndarray]:
        values, vectors = spectrum(log_uniqueness)
        left = (np.arange(len(values)) >= factors) | (values < 1)
        return (values - np.log(values) - 1)[left].sum(), vectors[:, left] ** 2 @ (1 - values[left])

    size = len(correlation)
    usual = (1 - factors / (2 * size)) / np.diag(np.linalg.inv(correlation))
    searches = [
        optimize.minimize(
            discrepancy,
            np.log(start.clip(MIN_UNIQUENESS, 1)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(np.log(MIN_UNIQUENESS), 0)] * size,
            options={"ftol": 1e-15, "gtol": 1e-8, "maxiter": 2000},
        )
        for start in (usual, np.full(size, 0.5))
    ]
    best = min(searches, key=lambda search: search.fun)
    values, vectors = spectrum(best.x)
    # A factor with nothing left to explain keeps a trace of variance, so that it can still be rotated.
    loadings = np.exp(best.x / 2)[:, None] * vectors[:, :factors] * np.sqrt((values[:factors] - 1).clip(1e-9))
    return loadings, np.exp(best.x), float(best.fun)


def _oblimin(loadings: np.ndarray) -> np.ndarray:
    """Direct oblimin with gamma = 0 and no Kaiser normalisation."""
    size = loadings.shape[1]

    def criterion(flat: np.ndarray) -> tuple[float, np.ndarray]:
        lengths = np.linalg.norm(flat.reshape(size, size), axis=0)
        axes = flat.reshape(size, size) / lengths
        inverse = np.linalg.inv(axes)
        rotated = loadings @ inverse.T
        others = (rotated**2).sum(axis=1, keepdims=True) - rotated**2
        slope = -(rotated.T @ (rotated * others) @ inverse).T
        return (rotated**2 * others).sum() / 4, (
            (slope - axes * (axes * slope).sum(axis=0)) / lengths
        ).ravel()

    # The criterion has local minima, which a second start usually escapes.
    searches = [
        optimize.minimize(criterion, start.ravel(), jac=True, method="BFGS", options={"gtol": 1e-9})
        for start in (np.eye(size), _varimax(loadings))
    ]
    axes = min(searches, key=lambda search: search.fun).x.reshape(size, size)
    return np.linalg.inv(axes / np.linalg.norm(axes, axis=0)).T


def _varimax(loadings: np.ndarray) -> np.ndarray:
    unit = _normalised(loadings)
    turn, reached = np.eye(unit.shape[1]), 0.0
    for _ in range(1000):
        rotated = unit @ turn
        left, values, right = np.linalg.svd(unit.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0)))
        turn = left @ right
        if values.sum() < reached * (1 + 1e-9):
            break
        reached = values.sum()
    return turn


def _promax(loadings: np.ndarray) -> np.ndarray:
    """Power 4 after Kaiser-normalised varimax, as R's stats::promax defines it."""
    turn = _varimax(loadings)
    rotated = loadings @ turn
    shear = np.linalg.lstsq(rotated, rotated * np.abs(rotated) ** 3, rcond=None)[0]
    return turn @ shear * np.sqrt(np.diag(np.linalg.pinv(shear.T @ shear)))


def _normalised(loadings: np.ndarray) -> np.ndarray:
    """Kaiser's normalisation, which gives every attribute the same say in a rotation."""
    return loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-12)


ROTATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "oblimin": _oblimin,
    "oblimin_kaiser": lambda loadings: _oblimin(_normalised(loadings)),
    "promax": _promax,
    "none": lambda loadings: np.eye(loadings.shape[1]),
}
