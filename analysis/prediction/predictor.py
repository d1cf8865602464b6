"""A trained predictor, and its predictions for new images."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from analysis.features.describing import Describer, Features
from analysis.features.embeddings import Embedding
from analysis.features.learners import FittedLearner, sources_of
from analysis.features.pictures import Picture, UnreadableImage
from analysis.prediction.calibration import Calibration
from analysis.prediction.methods import SUPPLIED
from analysis.prediction.novelty import is_unlike
from analysis.prediction.supplied import SuppliedFeatures
from analysis.prediction.targets import Target
from analysis.prediction.workspace import Workspace
from cogsite.common.wording import flag
from cogsite.errors import InputError

LABEL = "model prediction"
_BATCH = 64


def prediction_columns(targets: Sequence[str]) -> list[str]:
    intervals = [f"{target}_{end}" for target in targets for end in ("low", "high")]
    return ["file", *targets, *intervals, "unlike_training", "in_training", "value_kind"]


@dataclass(frozen=True)
class Predictor:
    method: str
    targets: list[Target]
    calibrations: list[Calibration]
    learner: FittedLearner
    embeddings: list[Embedding]
    supplied_columns: list[str]
    novelty_limits: list[float]
    training_digests: list[str]
    simulated: bool
    """Whether it learnt from simulated ratings."""

    @property
    def columns(self) -> list[str]:
        return prediction_columns([target.name for target in self.targets])

    def predict(
        self,
        pictures: Iterable[Picture],
        workspace: Workspace,
        *,
        supplied: SuppliedFeatures | None = None,
        skip: Callable[[UnreadableImage], None] | None = None,
    ) -> Iterator[pd.DataFrame]:
        """Tables of `columns`, a few dozen rows at a time and in order. Earlier rows are not kept.

        A target to classify gets the probability of the positive class. An image that cannot be decoded
        raises, or is handed to `skip` and left out.
        """
        if self.supplied_columns and supplied is None:
            raise InputError(
                f"This predictor learnt from supplied features. Give a table of them{flag('--features')}."
            )
        describer = workspace.describer(self.embeddings)
        remaining = iter(pictures)
        while batch := list(islice(remaining, _BATCH)):
            batch, features = self._describe(describer, batch, skip)
            if batch:
                if self.supplied_columns and supplied:
                    features[SUPPLIED] = supplied.take(batch, self.supplied_columns)
                yield self._rows(batch, features)

    def _describe(
        self, describer: Describer, batch: list[Picture], skip: Callable[[UnreadableImage], None] | None
    ) -> tuple[list[Picture], Features]:
        sources = sources_of([space.name for space in self.learner.spaces])
        while batch:
            try:
                return batch, describer.describe(batch, sources)
            except UnreadableImage as error:
                if skip is None:
                    raise
                skip(error)
                batch = [picture for picture in batch if picture is not error.picture]
        return [], {}

    def _rows(self, pictures: list[Picture], features: Features) -> pd.DataFrame:
        distances = self.learner.distances(features)
        scores = self.learner.scores(distances).T
        estimates = [each.estimates(own) for each, own in zip(self.calibrations, scores, strict=True)]
        cells = [
            [picture.name for picture in pictures],
            *(values for values, _, _ in estimates),
            *(end for _, *ends in estimates for end in ends),
            is_unlike(distances, self.novelty_limits),
            np.isin([picture.digest for picture in pictures], self.training_digests),
            LABEL,
        ]
        return pd.DataFrame(dict(zip(self.columns, cells, strict=True)))
