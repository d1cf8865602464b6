"""Test a method by nested cross-validation, then train it on all the images."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from analysis.features.folds import related_groups
from analysis.features.learners import Examples, fit_learner, held_out_scores, sources_of
from analysis.features.pictures import Picture
from analysis.inputs.readings import Reading
from analysis.prediction.calibration import calibration_kind
from analysis.prediction.evaluation import Evaluation
from analysis.prediction.methods import SUPPLIED, build_method
from analysis.prediction.novelty import novelty_limits
from analysis.prediction.predictor import Predictor, prediction_columns
from analysis.prediction.settings import Settings
from analysis.prediction.supplied import SuppliedFeatures
from analysis.prediction.targets import (
    MIN_GROUPS,
    choose_folds,
    choose_targets,
    learnable_values,
    size_warnings,
)
from analysis.prediction.workspace import Workspace
from cogsite.common.wording import flag
from cogsite.errors import InputError

_DESCRIBING_SHARE = 0.7


@dataclass(frozen=True)
class RatedImages:
    pictures: Sequence[Picture]
    ratings: pd.DataFrame
    """A row for each picture and a column for each target, with NaN for what was not rated."""
    labellings: Sequence[Sequence[Hashable]] = ()
    """Each gives every picture a label. Pictures that share one stay in one fold."""
    supplied: SuppliedFeatures | None = None
    simulated: bool = False
    notes: Sequence[str] = ()
    reading: Reading | None = None

    @property
    def readings(self) -> list[Reading]:
        return [*filter(None, [self.reading]), *([self.supplied.reading] if self.supplied else [])]


@dataclass(frozen=True)
class Training:
    predictor: Predictor
    evaluation: Evaluation
    settings: Settings
    warnings: list[str]


def train_predictor(
    images: RatedImages,
    settings: Settings,
    workspace: Workspace,
    report: Callable[[float], None] = lambda share: None,
) -> Training:
    """Raises InputError for ratings that nothing can be learnt from, and for an unreadable image."""
    ratings = images.ratings.set_axis([picture.name for picture in images.pictures])
    targets = choose_targets(ratings, settings)
    _check_names(list(ratings.columns))
    methods = {name: build_method(name, settings) for name in settings.methods}
    embeddings = workspace.find(settings.embeddings) if "default" in methods else []
    features = {}
    if SUPPLIED in methods:
        if images.supplied is None:
            raise InputError(f"The method “supplied” needs a table of features{flag('--features')}.")
        features[SUPPLIED] = images.supplied.take(images.pictures, images.supplied.columns)
    sources = sources_of([space for method in methods.values() for space in method.spaces])
    features |= workspace.describer(embeddings).describe(
        images.pictures, {"outline", *sources}, lambda share: report(_DESCRIBING_SHARE * share)
    )

    digests = [picture.digest for picture in images.pictures]
    groups, grouping_notes = _groups([digests, *images.labellings], features["outline"])
    values = learnable_values(ratings, targets)
    folds = choose_folds(values, targets, groups, settings)
    examples = Examples(features, values, [target.classify for target in targets], groups)
    fitted, fits = count(1), len(methods) * settings.folds + 1

    def advance() -> None:
        report(_DESCRIBING_SHARE + (1 - _DESCRIBING_SHARE) * next(fitted) / fits)

    scores = {
        name: held_out_scores(each, examples, folds, settings.seed, advance) for name, each in methods.items()
    }
    learner = fit_learner(methods[settings.method], examples, settings.seed)
    calibrations = [
        calibration_kind(target.classify).fit(own[~np.isnan(truth)], truth[~np.isnan(truth)])
        for target, own, truth in zip(targets, scores[settings.method].T, values.T, strict=True)
    ]
    predictor = Predictor(
        method=settings.method,
        targets=targets,
        calibrations=calibrations,
        learner=learner,
        embeddings=embeddings if settings.method == "default" else [],
        supplied_columns=images.supplied.columns if images.supplied and settings.method == SUPPLIED else [],
        novelty_limits=novelty_limits(learner.distances(), groups),
        training_digests=digests,
        simulated=images.simulated,
    )
    evaluation = Evaluation(targets, ratings, groups, folds, scores, settings.seed)
    return Training(
        predictor, evaluation, settings, [*images.notes, *grouping_notes, *size_warnings(ratings)]
    )


def _groups(labellings: Sequence[Sequence[Hashable]], outlines: np.ndarray) -> tuple[np.ndarray, list[str]]:
    declared, found = related_groups(labellings), related_groups(labellings, outlines)
    if found.max() == declared.max():
        return declared, []
    if found.max() + 1 < MIN_GROUPS or np.bincount(found).max() > len(found) / 2:
        return declared, [
            "Most of the images look like versions of a few pictures, too few to keep each in one fold. "
            "The figures therefore hold for further versions of these pictures, and not for new ones."
        ]
    return found, [
        "Some images look like versions of one photograph, and were kept in one fold. That turned "
        f"{declared.max() + 1:,} groups into {found.max() + 1:,}."
    ]


def _check_names(targets: list[str]) -> None:
    columns = [*prediction_columns(targets), "simulated"]
    if twice := [name for name in targets if columns.count(name) > 1]:
        raise InputError(f"The predictions need the column name “{twice[0]}” themselves. Rename that target.")
