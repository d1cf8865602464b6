"""Two overlapping data sets made up from the paper's structure, for trying fusion out."""

import numpy as np

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.model_editing import PAPER_FACTORS
from analysis.fusion.stats.simulation import Population

SCALE = (1.0, 7.0)
# The attributes that each data set lacks. Every pair of factors stays linked.
_NOT_RATED = {
    "Realism (simulated)": {"mysterious", "storyline", "empty_space", "neat"},
    "Memorability (simulated)": {"natural_colour", "natural_combination", "common_perspective", "sharp"},
}
# Invented values, in the order of the paper's factors. They are not the paper's estimates.
_COMMON_GROUND = np.array([0.65, 0.7, 0.5, -0.5, 0.45, 0.25])
_PATHS = np.array([0.15, 0.25, 0.35, 0.4, 0.3, -0.15])


def simulated_data_sets(seed: int = 0, images: tuple[int, int] = (900, 800)) -> list[AttributeTable]:
    rng = np.random.default_rng(seed)
    loadings = {
        factor: {name: rng.uniform(0.72, 0.88) for name in names} for factor, names in PAPER_FACTORS.items()
    }
    correlations = np.outer(_COMMON_GROUND, _COMMON_GROUND) + np.diag(1 - _COMMON_GROUND**2)
    population = Population(loadings, correlations, _PATHS)
    data_sets = []
    for (name, lacking), count in zip(_NOT_RATED.items(), images, strict=True):
        attributes = [
            attribute for names in loadings.values() for attribute in names if attribute not in lacking
        ]
        means = (np.mean(SCALE) + 0.9 * population.sample(count, attributes, rng)).clip(*SCALE).round(2)
        means = means.set_axis([f"{name.split()[0].lower()}_{number + 1:04}" for number in range(count)])
        data_sets.append(
            AttributeTable.from_means(name, means, ranges=dict.fromkeys(attributes, SCALE), simulated=True)
        )
    return data_sets
