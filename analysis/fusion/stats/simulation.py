"""Populations with a known perception model, for demonstrations and for checking the method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Population:
    """Correlated factors and, last, an outcome factor that depends on them. All values are standardised."""

    loadings: Mapping[str, Mapping[str, float]]
    correlations: np.ndarray
    paths: np.ndarray

    def sample(self, images: int, attributes: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
        with_outcome = self.correlations @ self.paths
        joint = np.block([[self.correlations, with_outcome[:, None]], [with_outcome, np.ones(1)]])
        factors = np.linalg.cholesky(joint) @ rng.standard_normal((len(joint), images))
        ratings = {
            name: loading * factor + (1 - loading**2) ** 0.5 * rng.standard_normal(images)
            for factor, loadings in zip(factors, self.loadings.values(), strict=True)
            for name, loading in loadings.items()
        }
        return pd.DataFrame(ratings)[list(attributes)]
