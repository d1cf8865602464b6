"""A rating block's means, straight from its answers. They equal those that its export gives when uploaded."""

from collections.abc import Collection

import msgspec
import numpy as np
import pandas as pd
from django.db.models import TextField
from django.db.models.functions import Cast

from analysis.datasets.attribute_table import AttributeTable, attribute_name
from analysis.datasets.reading import averaging_notes, left_out_notes
from analysis.fusion.stats.syntax.model_text import name_key
from cogsite.common.formula_escaping import guard_cell
from cogsite.common.naming import first_free
from studies.blocks.rating import RATING
from studies.exports.answers import Selection
from studies.models import Trial
from studies.tables import clean_cell


class _Plan(msgspec.Struct):
    image: str
    attributes: list[str]


class _Answer(msgspec.Struct):
    ratings: dict[str, int | None]


def block_means(selection: Selection, included: Collection[int], *, name: str) -> AttributeTable:
    """`included` are the row ids of the participants who count."""
    assert selection.block
    asked = RATING.attributes(selection.block)
    names, (ratings, left_out) = _column_names(asked), single_ratings(selection, included)
    groups = ratings.droplevel("rater").groupby(level="image", sort=False)
    return AttributeTable.from_means(
        name,
        groups.mean(),
        ranges={names[key]: (each["minimum"], each["maximum"]) for key, each in asked.items()},
        simulated=selection.simulated,
        notes=[*left_out_notes(left_out), *averaging_notes(groups.count(), int(ratings.count().sum()))],
    )


def single_ratings(selection: Selection, included: Collection[int]) -> tuple[pd.DataFrame, dict[str, int]]:
    """A row for each screen, by `image` and `rater`, in the data set's columns. And what is left out."""
    assert selection.block
    asked, (screens, plans, answers) = RATING.attributes(selection.block), _screens(selection)
    raters, plan_of, answer_of = screens.T
    counted = np.isin(raters, list(included))
    kinds = np.array([kind for kind, _ in plans])[plan_of]
    sizes = np.array([len(plan.attributes) for _, plan in plans])[plan_of]
    reasons = {"not included": ~counted} | {kind: counted & (kinds == kind) for kind in Trial.Kind.values}
    used = reasons.pop(Trial.Kind.MAIN.value)
    left_out = {why: int(sizes[rows].sum()) for why, rows in reasons.items() if rows.any()}

    image_of, images = pd.factorize(pd.Index([clean_cell(guard_cell(plan.image)) for _, plan in plans]))
    rater_of, people = pd.factorize(raters[used])
    levels = [images.tolist(), people.tolist()]
    index = pd.MultiIndex(levels, [image_of[plan_of[used]], rater_of], names=["image", "rater"])
    ratings = pd.DataFrame(answers, columns=list(asked), dtype=float).take(answer_of[used]).set_axis(index)
    ratings = ratings.dropna(how="all")
    if len(ratings):
        ratings = ratings.iloc[:, ratings.notna().to_numpy().argmax(axis=0).argsort(kind="stable")]
    return ratings.rename(columns=_column_names(asked)), left_out


def _screens(selection: Selection) -> tuple[np.ndarray, list[tuple[str, _Plan]], list[dict[str, int | None]]]:
    """A row for each screen: its rater, and its places in the different plans and answers that follow."""
    # From the block's trials, whose index has them in order already.
    answered = Trial.objects.filter(
        block=selection.block, participant__kind=selection.kind, response__isnull=False
    )
    texts = [Cast(field, TextField()) for field in ("plan", "response__answer")]
    rows = answered.order_by("pk").values_list("participant", "kind", *texts)
    # Screens share a few plans and often an answer, so each different text is kept and decoded once.
    plans: dict[tuple[str, str], int] = {}
    answers: dict[str, int] = {}
    cells: list[int] = []
    for rater, kind, plan, answer in rows.iterator():
        cells += rater, plans.setdefault((kind, plan), len(plans)), answers.setdefault(answer, len(answers))
    return (
        np.array(cells, dtype=int).reshape(-1, 3),
        [(kind, msgspec.json.decode(text, type=_Plan)) for kind, text in plans],
        [msgspec.json.decode(text, type=_Answer).ratings for text in answers],
    )


def _column_names(keys: Collection[str]) -> dict[str, str]:
    """A model takes "a_b" and "ab" for one name, and they are two questions."""
    names: dict[str, str] = {}
    for key in keys:
        names[key] = first_free(
            attribute_name(key),
            numbered=f"{attribute_name(key)}_{{}}".format,
            is_taken=lambda name: name_key(name) in map(name_key, names.values()),
        )
    return names
