"""Noise ceilings for a data set that came from a rating study, whose single ratings are at hand."""

from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.fusion.reading import read_data_set
from analysis.models import Dataset
from analysis.prediction.ceilings import noise_ceilings
from cogsite.errors import InputError
from studies.blocks.rating import RATING
from studies.exports.answers import Selection


def study_ceilings(dataset: Dataset | None, ratings: pd.DataFrame) -> pd.DataFrame | None:
    """None unless a block's answers still give these very means: a study can change after its data set."""
    if dataset is None or dataset.study is None:
        return None
    for block in dataset.study.blocks.filter(kind=RATING.kind):
        data = b"".join(RATING.table(Selection(dataset.study, dataset.simulated, block=block)).csv())
        # A block with no usable answers cannot be the source of the means.
        with suppress(InputError):
            means = read_data_set(data, name=dataset.name).frame().reindex_like(ratings)
            if np.allclose(means, ratings, equal_nan=True):
                return noise_ceilings(
                    data, name=dataset.name, targets=list(ratings.columns), images=list(ratings.index)
                )[0]
    return None
