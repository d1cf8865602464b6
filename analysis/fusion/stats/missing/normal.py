"""The multivariate normal model for a table with gaps: its likelihood, and its maximum by EM."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError

SINGULAR = 1e-8
"""A standardised covariance matrix with an eigenvalue below this has collapsed."""


@dataclass(frozen=True)
class Patterns:
    """Rows grouped by the columns they hold. Arrays are (pattern, column, ...), with zeros at the gaps."""

    observed: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    rows: list[np.ndarray]

    @classmethod
    def of(cls, values: np.ndarray) -> "Patterns":
        """Group a (row, column) array with NaN for gaps. Rows that hold nothing belong to no pattern."""
        seen = ~np.isnan(values)
        packed = np.ascontiguousarray(np.packbits(seen, axis=1))
        _, group, sizes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), False, True, True)
        groups = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
        rows = [members for members in groups if seen[members[0]].any()]
        blocks = [np.nan_to_num(values[members]) for members in rows]
        means = np.array([block.mean(axis=0) for block in blocks])
        centred = [block - mean for block, mean in zip(blocks, means, strict=True)]
        return cls(
            observed=seen[[members[0] for members in rows]],
            counts=np.array([len(members) for members in rows]),
            means=means,
            covariances=np.array([block.T @ block / len(block) for block in centred]),
            rows=rows,
        )

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def together(self) -> np.ndarray:
        """How many rows hold each pair of columns."""
        return (self.observed.T * self.counts) @ self.observed

    def total(self, by_pattern: np.ndarray) -> np.ndarray:
        return np.tensordot(self.counts, by_pattern, axes=1)

    def precisions(self, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse and the log-determinant of each pattern's part of `covariance`."""
        mask = self.observed[:, :, None] & self.observed[:, None, :]
        padded = np.where(mask, covariance, np.eye(len(covariance)))
        roots = np.diagonal(np.linalg.cholesky(padded), axis1=1, axis2=2)
        return np.linalg.inv(padded) * mask, 2 * np.log(roots).sum(axis=1)


@dataclass(frozen=True)
class Likelihood:
    """Minus twice the log-likelihood at one mean and covariance, with the parts of its derivatives."""

    deviance: float
    precisions: np.ndarray
    mean_pulls: np.ndarray
    covariance_pulls: np.ndarray
    by_mean: np.ndarray
    by_covariance: np.ndarray

    @classmethod
    def at(cls, patterns: Patterns, mean: np.ndarray, covariance: np.ndarray) -> "Likelihood":
        """Raises LinAlgError unless `covariance` is positive definite for every pattern."""
        precisions, log_determinants = patterns.precisions(covariance)
        offsets = patterns.means - mean
        weighted = precisions @ (patterns.covariances + offsets[:, :, None] * offsets[:, None, :])
        mean_pulls = (precisions @ offsets[:, :, None])[:, :, 0]
        covariance_pulls = weighted @ precisions
        constants = patterns.observed.sum(axis=1) * np.log(2 * np.pi)
        return cls(
            deviance=float(patterns.total(constants + log_determinants + np.trace(weighted, 0, 1, 2))),
            precisions=precisions,
            mean_pulls=mean_pulls,
            covariance_pulls=covariance_pulls,
            by_mean=-2 * patterns.total(mean_pulls),
            by_covariance=patterns.total(precisions - covariance_pulls),
        )


@dataclass(frozen=True)
class Moments:
    mean: np.ndarray
    covariance: np.ndarray
    deviance: float


def expectation_maximisation(
    patterns: Patterns, *, ridge: float = 0, tolerance: float = 1e-9, iterations: int = 50_000
) -> Moments:
    """The likeliest moments of standardised columns (Dempster, Laird and Rubin 1977).

    `ridge` adds that many rows' worth of uncorrelated data. Raises LinAlgError if it finds no maximum.
    """
    n, identity = patterns.n, np.eye(patterns.observed.shape[1])
    mean, covariance = np.zeros(len(identity)), identity
    for _ in range(iterations):
        likelihood = Likelihood.at(patterns, mean, covariance)
        shift = -covariance @ likelihood.by_mean / (2 * n)
        scatter = (
            n * (covariance - np.outer(shift, shift)) - covariance @ likelihood.by_covariance @ covariance
        )
        updated = ((scatter + scatter.T) / 2 + ridge * identity) / (n + ridge)
        if max(np.abs(shift).max(), np.abs(updated - covariance).max()) < tolerance:
            return Moments(mean, covariance, likelihood.deviance)
        mean, covariance = mean + shift, updated
        if np.linalg.eigvalsh(covariance)[0] < SINGULAR:
            break
    raise LinAlgError("The likelihood has no maximum.")


def standardise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The standardised values, with the centre and spread of each column."""
    centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    return (values - centre) / spread, centre, spread


def to_correlation(covariance: np.ndarray) -> np.ndarray:
    spread = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return covariance / (spread[..., :, None] * spread[..., None, :])
