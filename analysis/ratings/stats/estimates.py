"""Everything that is estimated from ratings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.rankings.stats.estimates import FEW_CLUSTERS
from analysis.ratings.stats import icc
from analysis.ratings.stats.agreement import krippendorff_alphas, split_half
from analysis.ratings.stats.conditions import (
    DIFFERENCE_COLUMNS,
    MAX_CONDITIONS,
    compare_conditions,
    conditions_of,
)
from analysis.ratings.stats.designs import Attribute, Design, Ratings
from analysis.ratings.stats.leniency import AdditiveFit, fit_additive
from analysis.stats.clustering import critical_t
from analysis.stats.shares import holm
from cogsite.common.wording import name_some
from studies.planning import raters_needed

SPLIT_SEED = 0
RELIABILITY_COLUMNS = ["attribute", "statistic", "value", "ci_low", "ci_high", "f", "df1", "df2", "p"]
_WEAK_AGREEMENT = 0.05
_USUAL_TARGETS = (0.7, 0.8, 0.9)
_ALWAYS_LISTED = (
    *("alpha_ordinal", "alpha_interval", "icc_single", "icc_means", "split_half"),
    *("icc_oneway", "icc_agreement", "icc_consistency"),
    *("icc_oneway_k", "icc_agreement_k", "icc_consistency_k"),
)


@dataclass(frozen=True)
class RatingResults:
    reliability: pd.DataFrame
    means: pd.DataFrame
    differences: pd.DataFrame
    warnings: list[str]

    def statistics(self, attribute: str) -> dict[str, float]:
        rows = self.reliability[self.reliability["attribute"] == attribute]
        return dict(zip(rows["statistic"], rows["value"], strict=True))


def needed_for(target: float) -> str:
    """The name of the statistic that holds the raters needed per image."""
    return f"raters_needed_{target:g}"


def estimate_ratings(ratings: Ratings, *, target: float) -> RatingResults:
    reliability, means, compared = [], [], []
    troubled = defaultdict(list)
    for attribute in ratings.attributes:
        fit = fit_additive(attribute.design)
        statistics = _reliability(attribute.design, fit, target)
        reliability += [{"attribute": attribute.name, "statistic": s, **row} for s, row in statistics.items()]
        means.append(_image_means(attribute, fit))
        if len(conditions_of(attribute)) <= MAX_CONDITIONS:
            compared += compare_conditions(attribute, residual_variance=fit.residual_variance)
        for caution in _cautions(attribute, fit, statistics["icc_single"]["value"]):
            troubled[caution].append(attribute.name)
    warnings = [
        caution if len(names) == len(ratings.attributes) else f"{caution} This concerns {name_some(names)}."
        for caution, names in troubled.items()
    ]
    differences = pd.DataFrame(compared, columns=DIFFERENCE_COLUMNS)
    p = differences["p"].astype(float).dropna()
    differences["p_holm"] = pd.Series(holm(p.to_numpy()), p.index)
    return RatingResults(
        pd.DataFrame(reliability, columns=RELIABILITY_COLUMNS),
        pd.concat(means, ignore_index=True),
        differences,
        warnings + list(_comparison_cautions(differences)),
    )


def reliability_of_means(design: Design) -> dict[str, float]:
    """The statistic `icc_means`: its `value`, and its interval if the design is complete."""
    return _reliability(design, fit_additive(design), _USUAL_TARGETS[0])["icc_means"]


def _image_means(attribute: Attribute, fit: AdditiveFit) -> pd.DataFrame:
    design = attribute.design
    n, mean = design.per_image, design.image_means
    squares = np.bincount(design.image, (design.value - mean[design.image]) ** 2)
    sd = np.sqrt(squares / np.where(n > 1, n - 1, np.nan))
    margin = critical_t(n) * sd / np.sqrt(n)
    table = attribute.images[["image"]].assign(
        attribute=attribute.name,
        n=n,
        mean=mean,
        sd=sd,
        ci_low=mean - margin,
        ci_high=mean + margin,
        adjusted_mean=fit.levels if fit.df else np.nan,
    )
    return table.join(attribute.images.drop(columns="image"))


def _why_no_reliability(design: Design) -> str | None:
    if len(design.per_rater) == 1:
        return "There is only one rater"
    if len(design.per_image) == 1:
        return "There is only one image"
    if design.per_image.max() == 1:
        return "No image was rated by two people"
    return "All ratings are the same" if np.ptp(design.value) == 0 else None


def _reliability(design: Design, fit: AdditiveFit, target: float) -> icc.Statistics:
    counts = {
        "images": len(design.per_image),
        "raters": len(design.per_rater),
        "ratings": len(design.value),
        "raters_per_image": icc.effective_raters(design),
        "rater_groups": fit.groups,
    }
    found: icc.Statistics = {name: {"value": np.nan} for name in _ALWAYS_LISTED}
    if not _why_no_reliability(design):
        # Perfect agreement divides by zero on the way to an ICC of 1.
        with np.errstate(divide="ignore", invalid="ignore"):
            found |= icc.any_design(design, fit)
            if design.complete:
                found |= icc.shrout_fleiss(design, fit)
        found |= {f"alpha_{level}": {"value": value} for level, value in krippendorff_alphas(design).items()}
        found["split_half"] = {"value": split_half(design, np.random.default_rng(SPLIT_SEED))}
        # Where images have different raters, leniency is part of the error in each mean.
        one, mean = ("icc2", "icc2k") if design.complete else ("icc_oneway", "icc_oneway_k")
        found |= {"icc_single": found[one], "icc_means": found[mean]}
    single = min(round(found["icc_single"]["value"], 12), 1.0)
    for level in sorted({*_USUAL_TARGETS, target}):
        needed = raters_needed(single_rater=single, target=level) if single > 0 else np.nan
        found[needed_for(level)] = {"value": needed}
    return found | {name: {"value": count} for name, count in counts.items()}


def _cautions(attribute: Attribute, fit: AdditiveFit, single: float) -> Iterator[str]:
    design = attribute.design
    if len(conditions_of(attribute)) > MAX_CONDITIONS:
        yield f"There are more than {MAX_CONDITIONS} conditions, so they were not compared."
    if why := _why_no_reliability(design):
        yield f"{why}, so reliability cannot be estimated."
        return
    if single <= 0:
        yield "Raters agree no more than chance, so no number of raters can be said to be enough."
    elif single < _WEAK_AGREEMENT:
        yield "Agreement is so weak that the number of raters needed is very uncertain."
    if design.per_image.min() == 1:
        yield "Some images have a single rating, and so no standard deviation or interval."
    differing = np.bincount(design.image, ~np.isclose(design.value, design.image_means[design.image]))
    if ((differing == 0) & (design.per_image > 1)).any():
        yield (
            "Some images got the same answer from everyone. Their intervals have no width, "
            "which overstates how sure those means are."
        )
    if not fit.df:
        yield "Raters share too few images to tell leniency from noise, so there are no adjusted means."
    elif fit.groups > 1:
        yield (
            f"The raters fall into {fit.groups:,} groups with no image in common. Adjusted means take the "
            "groups to be equally lenient, which these data cannot check."
        )
    if len(design.per_image) < FEW_CLUSTERS:
        yield f"With fewer than {FEW_CLUSTERS} images, reliability is poorly known."


def _comparison_cautions(differences: pd.DataFrame) -> Iterator[str]:
    if (differences["paired"] == "false").any():
        yield "Some conditions share no set, so they were compared as separate groups of images."
    if differences["units_left_out"].any():
        yield "Some sets have ratings for only one of two conditions, and are left out of that comparison."
    if (differences["units"] == 1).any():
        yield "Some comparisons rest on one set, and say nothing about other sets."
    if (differences["raters"] == 1).any():
        yield "Some comparisons rest on one rater, and say nothing about other raters."
    if (differences["df"] < FEW_CLUSTERS - 1).any():
        yield f"Some comparisons have fewer than {FEW_CLUSTERS} raters or sets, so their intervals are rough."
    if differences["se"].isna().any():
        yield "Some differences have no interval or test, because the data show nothing of how they vary."
