"""Score sets with every chosen model, and compare their conditions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.inputs.readings import Reading
from analysis.prediction.predictor import Predictor
from analysis.prediction.supplied import SuppliedFeatures
from analysis.prediction.workspace import Workspace
from analysis.scoring.comparison import condition_means, paired_differences
from analysis.scoring.imported_scores import ImportedScores
from analysis.scoring.measures import Measure, named_apart, with_thresholds
from analysis.scoring.plugged_scores import plugged_measure
from analysis.scoring.plugins import find_scorer
from analysis.scoring.predicted_scores import predicted_measures
from analysis.scoring.sets import SetImage, ordered_conditions
from cogsite.common.wording import counted, name_some

_FEW_SETS = 20


@dataclass(frozen=True)
class Models:
    scorers: Sequence[str] = ()
    predictors: Sequence[tuple[str, Predictor]] = ()
    """Each with its name."""
    imported: Sequence[ImportedScores] = ()
    supplied: SuppliedFeatures | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    means: pd.DataFrame
    differences: pd.DataFrame


@dataclass(frozen=True)
class Scoring:
    images: Sequence[SetImage]
    conditions: list[str]
    """The reference comes first."""
    comparisons: list[Comparison]
    simulated: bool
    warnings: list[str]
    readings: Sequence[Reading] = ()


def score_sets(
    images: Sequence[SetImage],
    models: Models,
    workspace: Workspace,
    *,
    reference: str,
    notes: Sequence[str] = (),
    report: Callable[[float], None] = lambda share: None,
) -> Scoring:
    places = pd.MultiIndex.from_tuples([(image.set, image.condition) for image in images])
    conditions = ordered_conditions([image.condition for image in images], reference)
    measures = with_thresholds(
        named_apart(list(_measures(images, models, workspace, report))),
        models.thresholds,
        is_reference=np.array([image.condition == reference for image in images]),
        reference=reference,
    )
    comparisons, warnings = [], [*notes, *_design_warnings(images, conditions)]
    for measure in measures:
        assert measure.threshold is not None
        scores = pd.Series(measure.values, places).unstack()[conditions]
        comparison = Comparison(
            measure, condition_means(scores, measure.threshold), paired_differences(scores)
        )
        comparisons.append(comparison)
        warnings += [*measure.warnings, *_gap_warnings(comparison, images)]
    simulated = any(predictor.simulated for _, predictor in models.predictors)
    simulated |= any(table.simulated for table in models.imported)
    readings = [table.reading for table in (*models.imported, models.supplied) if table]
    return Scoring(images, conditions, comparisons, simulated, list(dict.fromkeys(warnings)), readings)


def _measures(
    images: Sequence[SetImage], models: Models, workspace: Workspace, report: Callable[[float], None]
) -> Iterator[Measure]:
    points = [find_scorer(name) for name in dict.fromkeys(models.scorers)]

    def stage(number: int) -> Callable[[float], None]:
        return lambda share: report((number + share) / (len(points) + len(models.predictors)))

    for number, point in enumerate(points):
        yield plugged_measure(point, images, workspace, stage(number))
    for number, (name, predictor) in enumerate(models.predictors, start=len(points)):
        yield from predicted_measures(name, predictor, images, workspace, models.supplied, stage(number))
    for table in models.imported:
        yield from table.measures


def _design_warnings(images: Sequence[SetImage], conditions: Sequence[str]) -> Iterator[str]:
    sizes = pd.Series([image.set for image in images]).value_counts()
    if short := sorted(sizes.index[sizes < len(conditions)]):
        yield (
            f"A condition is missing from {counted(len(short), 'set')} ({name_some(short, 3)}), so the means "
            "cover different photographs. Each difference uses only the sets that have both conditions."
        )
    if len(sizes) < _FEW_SETS:
        yield f"With only {counted(len(sizes), 'set')}, the intervals are rough."


def _gap_warnings(comparison: Comparison, images: Sequence[SetImage]) -> Iterator[str]:
    measure = comparison.measure
    if gaps := [images[place].picture.name for place in np.flatnonzero(np.isnan(measure.values)).tolist()]:
        yield (
            f"“{measure.name}” has no score for {counted(len(gaps), 'image')} ({name_some(gaps, 3)}). "
            "Each difference uses only the sets with both scores."
        )
    if comparison.differences["se"].isna().any():
        yield (
            f"Some differences in “{measure.name}” have no interval, because they rest on fewer than two "
            "sets or are the same in every set."
        )
