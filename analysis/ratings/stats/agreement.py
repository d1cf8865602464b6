"""Krippendorff's alpha and split-half reliability, for any pattern of who rated what."""

import numpy as np
from scipy import sparse

from analysis.ratings.stats.designs import Design
from analysis.ratings.stats.icc import spearman_brown
from analysis.stats.clustering import Floats

SPLITS = 100
MAX_CATEGORIES = 1_000


def krippendorff_alphas(design: Design) -> dict[str, float]:
    """By level of measurement (Krippendorff 2011). Images with one rating cannot be paired, and drop out."""
    paired = design.per_image[design.image] > 1
    image = np.unique(design.image[paired], return_inverse=True)[1]
    values, answer, totals = np.unique(design.value[paired], return_inverse=True, return_counts=True)
    if len(values) < 2:
        return {}
    sizes = np.bincount(image)

    def by_squared_distance(scores: Floats) -> float:
        score = scores[answer]
        within = np.bincount(image, (score - (np.bincount(image, score) / sizes)[image]) ** 2)
        return 1 - (within * sizes / (sizes - 1)).sum() / (len(score) * score.var(ddof=1))

    # The ordinal distance between two answers is the distance between their mid-ranks.
    alphas = {
        "ordinal": by_squared_distance(totals.cumsum() - totals / 2),
        "interval": by_squared_distance(values),
    }
    if len(values) <= MAX_CATEGORIES:
        counts = sparse.csr_array((np.ones(len(image)), (image, answer)))
        coincidences = (counts.T @ (sparse.diags_array(1 / (sizes - 1)) @ counts)).toarray()
        gaps, sums = np.subtract.outer(values, values), np.add.outer(values, values)
        distances = {"nominal": gaps != 0}
        if values[0] >= 0:
            distances["ratio"] = (gaps / np.where(sums > 0, sums, 1)) ** 2
        for level, distance in distances.items():
            expected = totals @ distance @ totals / (len(image) - 1)
            alphas[level] = 1 - (coincidences * distance).sum() / expected
    return alphas


def split_half(design: Design, rng: np.random.Generator) -> float:
    """The mean correlation between the image means of two random halves of the raters, stepped up to all."""
    raters, images = len(design.per_rater), len(design.per_image)
    correlations = []
    for _ in range(SPLITS):
        cell = design.image * 2 + (rng.permutation(raters) % 2)[design.rater]
        counts = np.bincount(cell, minlength=2 * images).reshape(images, 2)
        sums = np.bincount(cell, design.value, 2 * images).reshape(images, 2)
        in_both = counts.all(axis=1)
        means = sums[in_both] / counts[in_both]
        if len(means) > 2 and (np.ptp(means, axis=0) > 1e-9 * np.ptp(design.value)).all():
            correlations.append(np.asarray(np.corrcoef(means.T))[0, 1])
    return spearman_brown(float(np.mean(correlations)), 2) if len(correlations) >= SPLITS / 2 else np.nan
