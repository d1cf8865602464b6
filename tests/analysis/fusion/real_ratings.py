"""Published rating tables, and splits of them whose right answer is the whole table."""

from functools import cache

import numpy as np
import pandas as pd

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.reading import read_data_set
from analysis.fusion.matching import Match
from analysis.fusion.stats.syntax.model_text import attributes_as_written
from tests.support.shared_data import DATA

AADB_MODEL = """\
colour =~ color_harmony + light + vivid_color
composition =~ balancing_elements + rule_of_thirds
focus =~ object_emphasis + depth_of_field
content ~ colour + composition + focus
"""
AADB_MODELLED = attributes_as_written(AADB_MODEL)
FACES_MAPPING = [
    *(
        Match("omi", name, name, 0, 100)
        for name in ("trustworthy", "attractive", "dominant", "smart", "outgoing", "happy")
    ),
    *(Match("psa001", name, name, 1, 9) for name in ("trustworthy", "attractive", "dominant")),
    Match("psa001", "intelligent", "smart", 1, 9),
    Match("psa001", "sociable", "outgoing", 1, 9),
    Match("psa001", "unhappy", "happy", 1, 9, reversed=True),
]


@cache
def ratings(name):
    return read_data_set((DATA / "ratings" / f"{name}.csv").read_bytes(), name=name)


def halves(table, hidden, rng):
    first = rng.permutation(len(table)) < len(table) / 2
    parts = zip(("first half", "second half"), (first, ~first), hidden, strict=True)
    return [
        AttributeTable.from_means(name, table[rows].drop(columns=columns)) for name, rows, columns in parts
    ]


def aadb_halves(seed, kept=None):
    hidden = (["light", "depth_of_field"], ["vivid_color", "rule_of_thirds"])
    table = ratings("aadb").frame()
    return halves(table.filter(kept or table.columns), hidden, np.random.default_rng(seed))


def omi_halves(seed):
    table, rng = ratings("omi").frame(), np.random.default_rng(seed)
    return halves(table, rng.choice(table.columns, (2, 8), replace=False), rng)


SURVEYED = ("new images", "new images, random answers", "images of omi", "images of psa001")


def survey_of_faces(results, attributes, kind, images, rng):
    """What a survey might bring back. One completed table of the fusion stands in for its raters."""
    stack = results.stack
    completed = pd.DataFrame(results.checks.imputations.tables[0], stack.table.index, stack.table.columns)
    pool = stack.sources.get(kind.removeprefix("images of "), stack.table).index
    rated = completed.loc[rng.choice(pool, images, replace=False), attributes]
    rated = (rated + rng.normal(0, 0.3 * completed[attributes].std(), rated.shape)).apply(
        lambda column: column.clip(*stack.ranges[column.name])
    )
    if "random" in kind:
        rated = rated.apply(lambda column: rng.permutation(column.to_numpy()))
    return AttributeTable.from_means(
        "survey", rated.add_prefix("new " * kind.startswith("new"), axis="index")
    )
