"""Noise ceilings for a data set that came from a rating study, whose single ratings are at hand."""

import pandas as pd

from analysis.datasets.study_means import single_ratings
from analysis.models import Dataset
from analysis.prediction.ceilings import ceilings_of
from analysis.ratings.stats.designs import Design
from analysis.results.sources import sources_of, standing_of


def study_ceilings(dataset: Dataset | None, means: pd.DataFrame) -> pd.DataFrame | None:
    """For the images and targets of `means`. None unless the study still counts the data set's raters."""
    if dataset is None or dataset.study is None or standing_of(dataset).changed:
        return None
    (source,) = sources_of(dataset)
    if (selection := source.selection()) is None:
        return None
    ratings = single_ratings(selection, source.included)[0]
    ratings = ratings[ratings.index.isin(means.index, level="image")]
    rows = {
        target: ratings[target].dropna().reset_index(name="rating") for target in means if target in ratings
    }
    return ceilings_of({str(target): Design.of(each) for target, each in rows.items()})
