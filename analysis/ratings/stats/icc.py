"""Intraclass correlations: Shrout and Fleiss's six for complete designs, and their like for any design."""

import numpy as np
from scipy.special import fdtrc, fdtri

from analysis.ratings.stats.designs import Design
from analysis.ratings.stats.leniency import AdditiveFit
from analysis.stats.clustering import ALPHA

Statistics = dict[str, dict[str, float]]
"""By name: `value`, and whichever of `ci_low`, `ci_high`, `f`, `df1`, `df2` and `p` exist."""


def spearman_brown(single: float, raters: float) -> float:
    """The reliability of a mean. NaN past the formula's pole, where a negative value turns positive."""
    spread = 1 + (raters - 1) * single
    return raters * single / spread if spread > 1e-12 else np.nan


def effective_raters(design: Design) -> float:
    """The harmonic mean, which gives the average error variance of the image means."""
    return float(1 / (1 / design.per_image).mean())


def any_design(design: Design, fit: AdditiveFit) -> Statistics:
    """From variance components by Henderson's method III. In a complete design these are ICC 1, 2 and 3."""
    total, images, raters = len(design.value), len(design.per_image), len(design.per_rater)
    within_images = _squares(design.value - design.image_means[design.image])
    within = within_images / (total - images)
    between = (_squares(design.value - design.value.mean()) - within_images) / (images - 1)
    typical_size = (total - _squares(design.per_image) / total) / (images - 1)
    single = {"oneway": (between - within) / (between + (typical_size - 1) * within)}
    if fit.df:
        noise = fit.residual_variance
        within_raters = _squares(design.value - design.rater_means[design.rater])
        image = (within_raters - fit.residual_squares - (images - fit.groups) * noise) / (total - raters)
        rater = (within_images - fit.residual_squares - (raters - fit.groups) * noise) / (total - images)
        single["agreement"] = image / (image + rater + noise)
        if _varies_within_raters(design):
            single["consistency"] = image / (image + noise)
    each = effective_raters(design)
    return {f"icc_{kind}": {"value": value} for kind, value in single.items()} | {
        f"icc_{kind}_k": {"value": spearman_brown(value, each)} for kind, value in single.items()
    }


def shrout_fleiss(design: Design, fit: AdditiveFit) -> Statistics:
    """With F tests and 95% intervals (Shrout and Fleiss 1979). The design must be complete."""
    n, k = len(design.per_image), len(design.per_rater)
    images, raters = k * design.image_means.var(ddof=1), n * design.rater_means.var(ddof=1)
    noise = np.float64(fit.residual_variance)
    within = (raters + (n - 1) * noise) / n
    single = {"icc1": _from_f(images / within, n - 1, n * (k - 1), k)}
    consistency = _from_f(images / noise, n - 1, fit.df, k)

    def agreement(f: float) -> float:
        return n * (images - f * noise) / (f * (k * raters + (k * n - k - n) * noise) + n * images)

    # Satterthwaite's degrees of freedom for the mix of rater and noise mean squares.
    icc = agreement(1)
    by_rater, by_noise = k * icc * raters, (n * (1 + (k - 1) * icc) - k * icc) * noise
    df = (by_rater + by_noise) ** 2 / (by_rater**2 / (k - 1) + by_noise**2 / fit.df)
    low, high = (agreement(fdtri(n - 1, df, tail)) for tail in (1 - ALPHA / 2, ALPHA / 2))
    single["icc2"] = consistency | {"value": icc, "ci_low": low, "ci_high": high}
    if _varies_within_raters(design):
        single["icc3"] = consistency
    return single | {
        f"{name}k": row | {key: spearman_brown(row[key], k) for key in ("value", "ci_low", "ci_high")}
        for name, row in single.items()
    }


def _from_f(f: float, df1: int, df2: int, raters: int) -> dict[str, float]:
    def icc(quantile: float) -> float:
        return 1 - raters / (f / quantile + raters - 1)

    low, high = (icc(fdtri(df1, df2, tail)) for tail in (1 - ALPHA / 2, ALPHA / 2))
    test = {"f": f, "df1": df1, "df2": df2, "p": fdtrc(df1, df2, f)}
    return {"value": icc(1), "ci_low": low, "ci_high": high, **test}


def _varies_within_raters(design: Design) -> bool:
    """If not, consistency is 0 / 0, which rounding would turn into any number at all."""
    return _squares(design.value - design.rater_means[design.rater]) > 1e-20 * _squares(design.value)


def _squares(values: np.ndarray) -> float:
    return (values.astype(float) ** 2).sum()
