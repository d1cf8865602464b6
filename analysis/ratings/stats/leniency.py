"""The additive model of a rating: the image's level, plus the rater's leniency, plus noise."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from analysis.ratings.stats.designs import Design
from analysis.stats.clustering import Floats
from cogsite.errors import InputError


@dataclass(frozen=True)
class AdditiveFit:
    levels: Floats
    """Each image's mean for a rater of average leniency."""
    groups: int
    """Groups of raters with no image in common. Leniency averages 0 within each."""
    residual_squares: float
    df: int

    @property
    def residual_variance(self) -> float:
        return self.residual_squares / self.df if self.df else np.nan


def fit_additive(design: Design) -> AdditiveFit:
    """By least squares."""
    images, raters = len(design.per_image), len(design.per_rater)
    rated = sparse.csr_array((np.ones(len(design.value)), (design.image, design.rater)))
    normal = sparse.block_array(
        [
            [sparse.diags_array(design.per_image, dtype=float), rated],
            [rated.T, sparse.diags_array(design.per_rater, dtype=float)],
        ],
        format="csc",
    )
    groups, group = connected_components(normal, directed=False)
    # A constant can move between a group's images and its raters. Pinning one effect removes that freedom.
    pinned = np.zeros(images + raters)
    pinned[np.unique(group, return_index=True)[1]] = 1
    centre = design.value.mean()
    value = design.value - centre
    totals = np.concatenate([np.bincount(design.image, value), np.bincount(design.rater, value)])
    effects = _solve(normal + sparse.diags_array(pinned), totals)
    level, leniency = effects[:images], effects[images:]
    residuals = value - level[design.image] - leniency[design.rater]
    usual = np.bincount(group[images:], leniency) / np.bincount(group[images:])
    return AdditiveFit(
        levels=centre + level + usual[group[:images]],
        groups=groups,
        residual_squares=float(residuals @ residuals),
        df=len(value) - images - raters + groups,
    )


def _solve(matrix: sparse.sparray, totals: np.ndarray) -> Floats:
    """By conjugate gradients, since factorising a crowd design's matrix fills it in."""
    scaling = sparse.diags_array(1 / matrix.diagonal())
    solution, unfinished = cg(matrix, totals, rtol=1e-13, M=scaling)
    if unfinished:
        raise InputError("Raters share too few images for their leniency to be estimated.")
    return solution
