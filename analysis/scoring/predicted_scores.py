"""Score images with a trained predictor."""

from collections.abc import Callable, Sequence

import pandas as pd

from analysis.prediction.novelty import many_are_unlike
from analysis.prediction.predictor import Predictor
from analysis.prediction.supplied import SuppliedFeatures
from analysis.prediction.workspace import Workspace
from analysis.scoring.measures import Measure
from analysis.scoring.sets import SetImage
from cogsite.common.wording import counted


def predicted_measures(
    name: str,
    predictor: Predictor,
    images: Sequence[SetImage],
    workspace: Workspace,
    supplied: SuppliedFeatures | None,
    report: Callable[[float], None],
) -> list[Measure]:
    """One for each of the predictor's targets."""
    tables = []
    for table in predictor.predict([image.picture for image in images], workspace, supplied=supplied):
        tables.append(table)
        report(sum(map(len, tables)) / len(images))
    rows = pd.concat(tables, ignore_index=True)
    if not predictor.supplied_columns:
        # Equal files get equal scores, so that rounding in another batch cannot pass for an improvement.
        rows = rows.groupby(pd.Series([image.picture.digest for image in images])).transform("first")
    warnings = _warnings(name, predictor, images, int(rows["unlike_training"].sum()))
    trained = f"The predictor “{name}”, trained on {counted(len(predictor.training_digests), 'image')}."
    return [
        Measure(
            target.name,
            f"{trained} A score is the chance of a rating above {target.threshold:.4g}."
            if target.classify
            else f"{trained} A score is a predicted mean rating.",
            rows[target.name].to_numpy(float),
            0.5 if target.classify else target.threshold,
            "an even chance" if target.classify else "the predictor’s threshold",
            warnings,
        )
        for target in predictor.targets
    ]


def _warnings(name: str, predictor: Predictor, images: Sequence[SetImage], unlike: int) -> list[str]:
    learnt, warnings = set(predictor.training_digests), []
    if seen := {each.set for each in images if learnt & {each.picture.digest, each.photograph_digest}}:
        warnings.append(
            f"“{name}” was trained on the photographs of {counted(len(seen), 'set')}. It may score a version "
            "by its likeness to the rated one. Train a predictor without them."
        )
    if many_are_unlike(unlike, of=len(images)):
        warnings.append(
            f"{unlike:,} of the {len(images):,} images are unlike those that “{name}” learnt from, so its "
            "tested accuracy may not hold here."
        )
    return warnings
