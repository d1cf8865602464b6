"""One model's scores for the images, wherever they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.stimuli.images import free_name
from studies.tables import clean_header


@dataclass(frozen=True)
class Measure:
    name: str
    source: str
    """A sentence or two on what gave the scores, and on what terms."""
    values: np.ndarray
    """One for each image, and NaN where there is none."""
    threshold: float | None = None
    """A score above this is classed positive."""
    threshold_origin: str = "the scorer’s own threshold"
    warnings: Sequence[str] = ()
    scorer: str = ""
    """The name of the installed scorer that gave it, by which a threshold may name it too."""


def named_apart(measures: Sequence[Measure]) -> list[Measure]:
    named: dict[str, Measure] = {}
    for measure in measures:
        name = free_name(measure.name, named.__contains__)
        named[name] = replace(measure, name=name)
    return list(named.values())


def with_thresholds(
    measures: Sequence[Measure], chosen: Mapping[str, float], *, is_reference: np.ndarray, reference: str
) -> list[Measure]:
    """The chosen threshold, or else the scorer's own, or else the median of the reference condition."""
    names = [measure.name for measure in measures]
    if "" in chosen:
        if len(names) > 1:
            raise InputError(f"Say which score the threshold is for, as in {names[0]}={chosen['']:g}.")
        chosen = {names[0]: chosen[""]}
    by_scorer = {each.scorer: each.name for each in measures if each.scorer and each.scorer not in names}
    chosen = {by_scorer.get(name, name): value for name, value in chosen.items()}
    if unknown := [name for name in chosen if clean_header(name) not in map(clean_header, names)]:
        raise InputError(
            f"A threshold is for {name_some(unknown)}, but the scores are {name_some(names, 12)}."
        )
    by_header = {clean_header(name): value for name, value in chosen.items()}

    def settled(measure: Measure) -> Measure:
        references = measure.values[is_reference & ~np.isnan(measure.values)]
        if not len(references):
            raise InputError(f"No image of the condition “{reference}” has a score for “{measure.name}”.")
        if (value := by_header.get(clean_header(measure.name))) is not None:
            return replace(measure, threshold=value, threshold_origin="the threshold that was asked for")
        if measure.threshold is not None:
            return measure
        median = float(np.median(references))
        return replace(measure, threshold=median, threshold_origin=f"the median of “{reference}”")

    return list(map(settled, measures))
