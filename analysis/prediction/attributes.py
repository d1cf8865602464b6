"""Predict one attribute from the others: as observed, and with those imputed from further data sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets.attribute_table import AttributeTable
from analysis.features.folds import related_groups
from analysis.features.learners import Examples, fit_learner
from analysis.fusion.matching import Match
from analysis.fusion.stacking import MAX_ATTRIBUTES, stack_data_sets
from analysis.fusion.stats import results
from analysis.fusion.stats.missing.imputation import RIDGE_SHARE
from analysis.fusion.stats.missing.normal import Patterns, expectation_maximisation, standardise
from analysis.fusion.stats.syntax.model_text import name_key
from analysis.prediction.evaluation import Evaluation
from analysis.prediction.methods import single_svm
from analysis.prediction.settings import Settings
from analysis.prediction.targets import choose_folds, choose_targets, learnable_values, size_warnings
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.stimuli.names import Matches

OBSERVED, ALL_DATA_SETS = "Observed only", "Imputed from all"
_SPACE = "attributes"


@dataclass(frozen=True)
class AttributeComparison:
    evaluation: Evaluation
    attributes: dict[str, list[str]]
    """What each method predicted from."""
    simulated: bool
    warnings: list[str]
    image_matches: Matches


def compare_attributes(
    data_sets: Sequence[AttributeTable],
    target: str,
    settings: Settings,
    *,
    mapping: Sequence[Match] = (),
    stacking: results.Settings | None = None,
    groups: Mapping[str, str] | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> AttributeComparison:
    """Test on the first data set's images. `groups` gives one label to images that must share a fold."""
    stack = stack_data_sets(data_sets, mapping, stacking)
    own, *others = stack.sources
    rated = stack.sources[own]
    column = next((name for name in rated.columns if name_key(name) == name_key(target)), None)
    if column is None:
        raise InputError(
            f"{own} has no usable attribute “{target}”. It has {name_some(list(rated.columns), 12)}."
        )
    if not 2 <= rated.shape[1] <= stack.table.shape[1] <= MAX_ATTRIBUTES:
        raise InputError(f"This takes 1 to {MAX_ATTRIBUTES - 1} attributes beside the target, some in {own}.")
    ratings = rated[[column]].dropna().set_axis([target], axis="columns")
    targets = choose_targets(ratings, settings)
    values = learnable_values(ratings, targets)
    group = related_groups([[(groups or {}).get(image) or row for row, image in enumerate(ratings.index)]])
    folds = choose_folds(values, targets, group, settings)

    members = {OBSERVED: [own]}
    if len(others) > 1:
        members |= {f"Imputed from {other}": [own, other] for other in others}
    if others:
        members[ALL_DATA_SETS] = [own, *others]
    method, scores, attributes = single_svm(_SPACE), {}, {}
    for label, names in members.items():
        # Dropped from every data set, so that the target can take no part in any imputation.
        table = pd.concat(stack.sources[name] for name in names).drop(columns=column)
        table = table.groupby(level=0, sort=False).mean()
        attributes[label], scores[label] = list(table.columns), np.empty(values.shape)
        for test in (folds == fold for fold in np.unique(folds)):
            completed = complete(table.loc[ratings.index], learn_from=table.drop(ratings.index[test]))
            examples = Examples({_SPACE: completed}, values, [targets[0].classify], group)
            learner = fit_learner(method, examples.take(~test, [_SPACE]), settings.seed)
            scores[label][test] = learner.scores(learner.distances({_SPACE: completed[test]}))
        report(len(scores) / len(members))
    evaluation = Evaluation(targets, ratings, group, folds, scores, settings.seed)
    return AttributeComparison(
        evaluation,
        attributes,
        stack.simulated,
        [*stack.warnings, *size_warnings(ratings)],
        stack.image_matches,
    )


def complete(rows: pd.DataFrame, *, learn_from: pd.DataFrame) -> np.ndarray:
    """Standardised rows with each gap at its expectation, which is the mean of ever more imputations."""
    varying = learn_from.columns[learn_from.nunique() > 1]
    if varying.empty:
        raise InputError("No attribute beside the target varies among the training images.")
    standard, centre, spread = standardise(learn_from[varying].to_numpy())
    moments = expectation_maximisation(
        Patterns.of(standard), ridge=RIDGE_SHARE * len(standard), tolerance=1e-5
    )
    offsets = (rows[varying].to_numpy() - centre) / spread - moments.mean
    completed = np.nan_to_num(offsets)
    if completed.any():
        patterns = Patterns.of(offsets)
        for members, precision in zip(patterns.rows, patterns.precisions(moments.covariance)[0], strict=True):
            completed[members] = completed[members] @ precision @ moments.covariance
    return completed + moments.mean
