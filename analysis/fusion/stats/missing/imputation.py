"""Multiple imputation: run the chain until its draws are nearly independent, and complete the table."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.linalg import LinAlgError

from analysis.fusion.stats.missing.augmentation import Chain
from analysis.fusion.stats.missing.normal import standardise, to_correlation
from cogsite.errors import InputError

RIDGE_SHARE = 0.01
BURN_IN = 200
MIN_THINNING, MAX_THINNING = 50, 400
STRIDE = 10
"""The chain's state is kept once in this many iterations."""
INDEPENDENT = 0.1
"""Draws count as independent once their autocorrelation is below this."""


@dataclass(frozen=True)
class Imputations:
    tables: np.ndarray
    """(imputation, row, attribute), in the units of the input."""
    thinning: int
    traces: np.ndarray
    """(state, attribute, attribute): correlations, with standardised variances on the diagonal."""
    mean_traces: np.ndarray
    autocorrelation: np.ndarray
    """Of the slowest 5% of the parameters, at lags of 0, STRIDE, 2 STRIDE and so on."""

    @property
    def correlation(self) -> np.ndarray:
        return np.mean([np.corrcoef(table, rowvar=False) for table in self.tables], axis=0)

    @property
    def remaining_autocorrelation(self) -> float:
        return float(self.autocorrelation[self.thinning // STRIDE])


def impute(
    values: np.ndarray,
    *,
    count: int,
    rng: np.random.Generator,
    ridge_share: float = RIDGE_SHARE,
    thinning: int | None = None,
) -> Imputations:
    """Complete a (row, attribute) array `count` times. Without `thinning`, the chain's pace sets it."""
    standard, centre, spread = standardise(values)
    spacing = thinning or MIN_THINNING
    states: list[tuple[np.ndarray, np.ndarray]] = []
    try:
        chain = Chain(standard, ridge=ridge_share * len(values), rng=rng)
        chain.advance(BURN_IN)
        while True:
            # With few imputations the chain is still run long enough to measure its autocorrelation.
            while len(states) < max(count, 20) * spacing // STRIDE:
                chain.advance(STRIDE)
                states.append((chain.mean, chain.covariance))
            means, covariances = (np.array(part) for part in zip(*states, strict=True))
            traces = np.where(np.eye(len(centre), dtype=bool), covariances, to_correlation(covariances))
            slowest = _slowest_autocorrelation(np.hstack([means, traces[:, *np.triu_indices(len(centre))]]))
            needed = min(STRIDE * int(np.argmax(slowest < INDEPENDENT)), MAX_THINNING)
            if thinning or needed <= spacing:
                break
            spacing = needed
        chosen = states[spacing // STRIDE - 1 :: spacing // STRIDE][:count]
        tables, gaps = np.empty((len(chosen), *values.shape)), np.isnan(values)
        for table, state in zip(tables, chosen, strict=True):
            table[:] = np.where(gaps, centre + spread * chain.complete(*state), values)
    except LinAlgError:
        advice = (
            "Leave out attributes that few images were rated on, or that repeat others."
            if ridge_share
            else "The noninformative prior does this when some attributes were never rated on the same "
            "images. Use the ridge prior."
        )
        raise InputError(
            f"The imputation stopped because its covariance matrix collapsed. {advice}"
        ) from None
    return Imputations(tables, spacing, traces, means, slowest)


def autocorrelations(series: np.ndarray) -> np.ndarray:
    """For each column of (time, parameter), at every lag."""
    spectrum = np.fft.rfft(series - series.mean(axis=0), 2 * len(series), axis=0)
    products = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: len(series)]
    return products / products[0]


def _slowest_autocorrelation(series: np.ndarray) -> np.ndarray:
    # The single slowest of hundreds of noisy estimates would mostly measure the noise.
    each = autocorrelations(series)
    return each[:, np.argsort(each[1])[-ceil(series.shape[1] / 20) :]].mean(axis=1)
