"""How well a model fits. Pairs of attributes that were never rated together count for nothing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from analysis.fusion.stats.missing.normal import Moments, Patterns
from analysis.fusion.stats.sem.saturated import saturated_moments

GOOD_CFI, GOOD_RMSEA = 0.95, 0.06
ACCEPTABLE_CFI, ACCEPTABLE_RMSEA = 0.90, 0.10


@dataclass(frozen=True)
class FitIndices:
    """An index is None if it needs an estimate, the saturated model's or FIML's, that cannot be had."""

    n: int
    chisq: float | None = None
    df: int | None = None
    p: float | None = None
    cfi: float | None = None
    tli: float | None = None
    rmsea: float | None = None
    rmsea_ci_low: float | None = None
    rmsea_ci_high: float | None = None
    srmr: float | None = None
    baseline_chisq: float | None = None
    baseline_df: int | None = None
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None
    verdict: str = "unavailable"
    """good, acceptable or poor; untestable with no degrees of freedom; unavailable with no chi-square."""

    @property
    def judged(self) -> bool:
        return self.verdict in ("good", "acceptable", "poor")


def fit_indices(
    values: np.ndarray,
    fitted: Moments,
    *,
    saturated: Moments | None,
    free: int,
    with_means: bool,
    predictors: list[int],
    spread: np.ndarray,
) -> FitIndices:
    """For standardised `values`, with `free` parameters. The RMSEA interval is 90%.

    The baseline lets the columns in `predictors` covary, and `spread` restores the likelihood's units.
    Unless `with_means`, the means are among the parameters but do not count in the SRMR, AIC and BIC.
    """
    patterns = Patterns.of(values)
    n, size, seen = patterns.n, len(spread), np.tril(patterns.together > 0)
    counts, means = np.diag(patterns.together), size if with_means else 0
    df = int(seen.sum()) + size - free
    baseline_df = int(np.tril(seen, -1).sum() - np.tril(seen[np.ix_(predictors, predictors)], -1).sum())
    deviance = float(fitted.deviance + 2 * counts @ np.log(spread))
    indices = FitIndices(
        n=n,
        df=df,
        baseline_df=baseline_df,
        log_likelihood=-deviance / 2,
        aic=deviance + 2 * (free - size + means),
        bic=deviance + float(np.log(n)) * (free - size + means),
    )
    baseline = _baseline_deviance(values, predictors)
    # A model that beats the saturated one shows that its maximum was only a local one.
    if saturated is None or baseline is None or fitted.deviance < saturated.deviance - 0.01:
        return indices
    chisq, baseline_chisq = max(fitted.deviance - saturated.deviance, 0.0), baseline - saturated.deviance
    excess = max(chisq - df, 0.0) if df else 0.0
    cfi = 1 - excess / max(baseline_chisq - baseline_df, excess) if excess else 1.0
    rmsea, low, high = (
        (noncentrality / (df * n)) ** 0.5 if df else 0.0
        for noncentrality in (excess, _noncentrality(chisq, df, 0.95), _noncentrality(chisq, df, 0.05))
    )
    sd = np.sqrt(np.diag(saturated.covariance))
    misses = ((saturated.covariance - fitted.covariance) / np.outer(sd, sd))[seen]
    misses = np.r_[misses, ((saturated.mean - fitted.mean) / sd)[:means]]
    return replace(
        indices,
        chisq=chisq,
        p=float(special.chdtrc(df, chisq)) if df else None,
        cfi=cfi,
        tli=1 - (chisq / df - 1) / (baseline_chisq / baseline_df - 1) if df and baseline_df else 1.0,
        rmsea=rmsea,
        rmsea_ci_low=low,
        rmsea_ci_high=high,
        srmr=float(np.sqrt(np.mean(misses**2))),
        baseline_chisq=baseline_chisq,
        verdict=_verdict(cfi, rmsea) if df else "untestable",
    )


def _baseline_deviance(values: np.ndarray, predictors: list[int]) -> float | None:
    others = float((~np.isnan(np.delete(values, predictors, axis=1))).sum() * (np.log(2 * np.pi) + 1))
    if not predictors:
        return others
    together = saturated_moments(Patterns.of(values[:, predictors]))
    return others + together.deviance if together else None


def _noncentrality(chisq: float, df: int, probability: float) -> float:
    if not df or special.chdtr(df, chisq) < probability:
        return 0.0
    highest = chisq + 10 * chisq**0.5 + 10
    return optimize.brentq(lambda value: special.chndtr(chisq, df, value) - probability, 0, highest)


def _verdict(cfi: float, rmsea: float) -> str:
    if cfi >= GOOD_CFI and rmsea <= GOOD_RMSEA:
        return "good"
    return "acceptable" if cfi >= ACCEPTABLE_CFI and rmsea <= ACCEPTABLE_RMSEA else "poor"
