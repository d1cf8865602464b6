"""Propose a model from a factor analysis: keep the attributes that load clearly, and choose an outcome."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fusion.stats.factors import FactorAnalysis
from analysis.fusion.stats.sem.measurement import explained
from analysis.fusion.stats.syntax.model_text import name_key, write_model

MIN_LOADING = 0.4
MAX_CROSS_LOADING = 0.32
"""About a tenth of an attribute's variance. It counts only if also over half of the main loading."""

LIKING_ATTRIBUTES = ("liking", "exciting", "interesting", "valence", "beauty", "score", "attractive")


@dataclass(frozen=True)
class Proposal:
    text: str
    dropped: dict[str, str]
    """Each attribute that was left out, with the reason."""
    outcome_reason: str


def propose(
    analysis: FactorAnalysis, together: pd.DataFrame, *, outcome: str | None, unstable: Collection[str] = ()
) -> Proposal | None:
    """The factor that holds the attribute `outcome` is predicted by the rest. None if no factor survives.

    `together` counts the images rated on each pair, and `unstable` attributes spoiled an earlier attempt.
    Pruning takes one pass. Analysing again after each drop lets small factors crumble one after another.
    """
    sizes = analysis.loadings.abs()
    dropped = {str(name): reason for name, row in sizes.iterrows() if (reason := _why_unclear(row))}
    dropped |= dict.fromkeys(
        unstable, "Its variance came out negative, and fixing that at zero gave no result."
    )
    clear = sizes.drop(index=list(dropped))
    groups = {}
    for factor in sizes.columns:
        members = clear[factor][clear[factor] == clear.max(axis=1)].sort_values(ascending=False).index
        if len(members) < 2:
            dropped |= dict.fromkeys(members, "No other attribute loads clearly on its factor.")
        elif not np.triu(together.loc[members, members], 1).any():
            dropped |= dict.fromkeys(
                members, "No image was rated on it and on another attribute of its factor."
            )
        else:
            groups[factor] = list(members)
    if sum(map(len, groups.values())) < 3:
        return None
    names = {factor: _factor_name(members[0], sizes.index) for factor, members in groups.items()}
    homes = {name: names[factor] for factor, members in groups.items() for name in members}
    spelled = {name_key(name): name for name in sizes.index}
    key = outcome or next((spelled[name] for name in LIKING_ATTRIBUTES if name in spelled), None)
    if key is None:
        target = names[
            max(groups, key=lambda f: explained(analysis.correlations, f, sorted(groups.keys() - {f})))
        ]
        reason = (
            "No outcome was chosen, so the factor that the others predict best stands in. The data cannot "
            "say which way the arrows point."
        )
    else:
        target = homes.get(key, key)
        reason = (
            f"The outcome is “{key}”, as chosen"
            if outcome
            else f"No outcome was chosen, so “{key}” stands in"
        )
        reason += (
            ", by way of its factor." if key in homes else ". It fits no one factor, so it stands alone."
        )
        dropped.pop(key, None)
    if [target] == list(names.values()):
        reason = "There is only one factor, so the model has no paths."
    text = write_model({names[factor]: members for factor, members in groups.items()}, target)
    return Proposal(text, dropped, reason)


def _why_unclear(sizes: pd.Series) -> str | None:
    main, second, *_ = *sorted(sizes, reverse=True), 0.0
    if main < MIN_LOADING:
        return f"Its largest loading, {main:.3f}, is below {MIN_LOADING:.2f}."
    if second >= MAX_CROSS_LOADING and second > main / 2:
        return f"It loads on two factors at once ({main:.2f} and {second:.2f})."
    return None


def _factor_name(clearest: str, attributes: Collection[str]) -> str:
    name = f"{clearest}_factor"
    while name in attributes:
        name += "_"
    return name
