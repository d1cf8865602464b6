"""Differences between conditions' mean ratings, with intervals that allow for raters and sets."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from analysis.inputs.responses import REVISION_CONDITIONS, leading_first
from analysis.ratings.stats.designs import Attribute
from analysis.stats.clustering import Clusters, Floats, Ints, critical_t, cross, two_way_variance

MAX_CONDITIONS = 20
DIFFERENCE_COLUMNS = [
    *("attribute", "condition", "other", "mean", "other_mean", "difference", "ci_low", "ci_high"),
    *("se", "t", "df", "p", "paired", "units", "units_left_out", "raters"),
]


def conditions_of(attribute: Attribute) -> list[str]:
    return leading_first(set(attribute.images.get("condition", ())) - {""}, REVISION_CONDITIONS)


def compare_conditions(attribute: Attribute, *, residual_variance: float) -> list[dict[str, object]]:
    """A row of DIFFERENCE_COLUMNS for each pair of conditions."""
    images = attribute.images
    # Without sets, images that share a name belong together.
    family = images["set"].where(images["set"] != "", images["image"]) if "set" in images else images["image"]
    unit = pd.factorize(family)[0]
    rows = []
    for condition, other in combinations(conditions_of(attribute), 2):
        sign = np.select([images["condition"] == condition, images["condition"] == other], [1, -1])
        names = {"attribute": attribute.name, "condition": condition, "other": other}
        rows.append(names | _difference(attribute, sign, unit, residual_variance))
    return rows


def _difference(attribute: Attribute, sign: Ints, unit: Ints, residual_variance: float) -> dict[str, object]:
    """`sign` is 1 for the condition's images, -1 for the other's and 0 for the rest. Units weigh alike."""
    design = attribute.design
    with_both = np.intersect1d(unit[sign > 0], unit[sign < 0])
    paired, in_either = len(with_both) > 0, len(np.unique(unit[sign != 0]))
    used = ((sign != 0) & (np.isin(unit, with_both) | (not paired)))[design.image]
    image, value = design.image[used], design.value[used]
    unit, side = pd.factorize(unit[image])[0], (sign[image] < 0).astype(int)
    rater = pd.factorize(design.rater[used])[0]

    cell = unit * 2 + side
    sizes = np.bincount(cell, minlength=2 * unit.max() + 2).reshape(-1, 2)
    cell_means = np.bincount(cell, value, sizes.size).reshape(-1, 2) / np.maximum(sizes, 1)
    units_each = np.count_nonzero(sizes, axis=0)
    means = cell_means.sum(axis=0) / units_each
    weight = sign[image] / (units_each[side] * sizes[unit, side])
    residual = value - means[side]
    absorbed: Floats = np.zeros_like(residual)
    if paired:
        residual -= (cell_means - means).mean(axis=1)[unit]
        absorbed = _absorbed_by_sets(residual, share=0.5 / sizes[unit, side], visit=cross(rater, unit)[0])
    influence = weight * residual

    def spread(codes: Ints) -> tuple[Floats, Ints]:
        restored = influence if codes is unit else influence + weight * absorbed
        return np.array((np.bincount(codes, restored) ** 2).sum()), np.array(codes.max() + 1)

    floor = influence @ influence if np.isnan(residual_variance) else residual_variance * (weight @ weight)
    variance, units = two_way_variance(
        spread, Clusters(rater, unit), independent=np.array(floor), trials=np.array(len(value))
    )
    if not paired:
        units = np.minimum(units, units_each.min())
    known = units > 1 and np.sqrt(variance) > 1e-10 * np.abs(value).max()
    se, difference = float(np.sqrt(variance)) if known else np.nan, means[0] - means[1]
    margin = critical_t(units) * se
    return {
        "mean": means[0],
        "other_mean": means[1],
        "difference": difference,
        "ci_low": difference - margin,
        "ci_high": difference + margin,
        "se": se,
        "t": difference / se,
        "df": int(units) - 1,
        "p": 2 * stdtr(units - 1, -abs(difference / se)),
        "paired": "true" if paired else "false",
        "units": len(sizes),
        "units_left_out": in_either - len(sizes),
        "raters": int(rater.max()) + 1,
    }


def _absorbed_by_sets(residual: Floats, *, share: Floats, visit: Ints) -> Floats:
    """The part of a rater's own residual that went into the set's fitted level.

    Without it, intervals are too narrow where each rater sees one condition and a set has few raters.
    `share` is a rating's weight in that level, and `visit` numbers the pairs of rater and set.
    """
    leverage = np.bincount(visit, share)
    own_level = np.bincount(visit, share * residual) / leverage
    kept = np.where(np.isclose(leverage, 1), 1, 1 - leverage)
    return (own_level * (kept**-0.5 - 1))[visit]
