"""Say which columns of different data sets are the same attribute."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.stats.syntax.model_text import NAME, name_key
from analysis.inputs import responses
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import Declarations, Role, Wanted
from studies.tables.numbers import to_numbers
from studies.tables.reading import read

ROLES = ("model", "auxiliary", "left_out")
_MAP = Wanted(
    [
        Role("data_set", required=True),
        Role("column", required=True),
        Role("attribute"),
        Role("low", "min minimum lowest scale_min"),
        Role("high", "max maximum highest scale_max"),
        Role("reversed", "reverse reverse_coded reverse_scored inverted flipped"),
        Role("role"),
    ]
)

_SPREAD_SUFFIXES = ("sd", "se", "sem", "n", "count", "z")
_NEGATIONS = ("un", "in", "im", "non", "not", "dis")
_SYNONYMS = (
    {"attractive", "beautiful", "beauty", "aesthetic"},
    {"exciting", "arousing", "arousal"},
    {"intelligent", "smart"},
    {"outgoing", "sociable"},
    {"pleasant", "valence"},
    {"strange", "weird", "unusual"},
)


@dataclass(frozen=True)
class Match:
    """What becomes of one column of one data set. A mapping is a list of these."""

    data_set: str
    column: str
    attribute: str
    low: float | None = None
    high: float | None = None
    reversed: bool = False
    role: str = "model"


@dataclass(frozen=True)
class Suggestion:
    """A column that may be the same attribute as one with another name in an earlier data set."""

    data_set: str
    column: str
    attribute: str
    reversed: bool
    reason: str


def complete_mapping(data_sets: Sequence[AttributeTable], mapping: Sequence[Match] = ()) -> list[Match]:
    """A match for every column: those in `mapping`, checked, and the rest by name."""
    names = [data_set.name for data_set in data_sets]
    if len(set(names)) < len(names):
        raise InputError("Two of the data sets have the same name. Rename one.")
    given: dict[tuple[str, str], Match] = {}
    for match in mapping:
        data_set = _check(match, data_sets)
        if given.setdefault((data_set.name, name_key(match.column)), match) is not match:
            raise InputError(f"The mapping lists “{match.column}” of {data_set.name} twice.")
    spellings: dict[str, str] = {}
    matches = []
    for data_set in data_sets:
        keys = [name_key(attribute.name) for attribute in data_set.attributes]
        companions = {key + suffix for key in keys for suffix in _SPREAD_SUFFIXES}
        for key, column in zip(keys, data_set.attributes, strict=True):
            # A column such as valence_sd describes another column, and is not an attribute.
            companion = key in companions and column.name.lower().rpartition("_")[2] in _SPREAD_SUFFIXES
            by_name = Match(
                data_set.name, column.name, column.name, role="left_out" if companion else "model"
            )
            match = given.get((data_set.name, key), by_name)
            if match.low is None and column.declared:
                match = replace(match, low=column.low, high=column.high)
            shared = spellings.setdefault(name_key(match.attribute), match.attribute)
            matches.append(replace(match, data_set=data_set.name, column=column.name, attribute=shared))
    used = [(match.data_set, match.attribute) for match in matches if match.role != "left_out"]
    if twice := [pair for pair in used if used.count(pair) > 1]:
        raise InputError(f"Two columns of {twice[0][0]} are both mapped to “{twice[0][1]}”. Keep one.")
    return matches


def suggest_matches(data_sets: Sequence[AttributeTable]) -> list[Suggestion]:
    """Likely matches beyond equal names. They apply only once they are put into a mapping."""
    suggestions: dict[tuple[str, str], Suggestion] = {}
    for earlier, later in combinations(data_sets, 2):
        first, second = ({name_key(a.name): a.name for a in each.attributes} for each in (earlier, later))
        for one, other in product(first, second):
            if one not in second and other not in first and (likeness := _likeness(one, other)):
                suggestion = Suggestion(later.name, second[other], first[one], *likeness)
                suggestions.setdefault((later.name, other), suggestion)
    return list(suggestions.values())


def open_suggestions(data_sets: Sequence[AttributeTable], mapping: Sequence[Match]) -> list[Suggestion]:
    """The suggestions that a complete mapping leaves open, in terms of its names and directions."""
    used = [match for match in mapping if match.role != "left_out"]
    found = []
    for suggestion in suggest_matches(data_sets):
        own = {match.column: match for match in used if match.data_set == suggestion.data_set}
        others = [match for match in used if match.data_set != suggestion.data_set]
        match = own.get(suggestion.column)
        target = next((other for other in others if other.column == suggestion.attribute), None)
        if not match or not target or any(other.attribute == match.attribute for other in others):
            continue
        if all(each.attribute != target.attribute for each in own.values()):
            turned = suggestion.reversed != target.reversed
            found.append(replace(suggestion, attribute=target.attribute, reversed=turned))
    return found


def read_mapping(
    data: bytes, *, name: str, declared: Declarations | None = None
) -> tuple[list[Match], dict[str, Any]]:
    """From a table with the fields of Match as its columns, of which two are required; and its account."""
    found = read(data, name=name, wanted=_MAP, declared=declared)
    table = found.by_role().reindex(columns=[role.name for role in _MAP.roles], fill_value="")
    ends = to_numbers(table[["low", "high"]], name=name, decimal=found.declared.decimal).replace(np.nan, None)
    table = table.assign(
        attribute=table["attribute"].where(table["attribute"] != "", table["column"]),
        low=ends["low"],
        high=ends["high"],
        reversed=responses.read_choices(table, "reversed", responses.TRUE_OR_FALSE | {"": "false"}, name)
        == "true",
        role=[role.lower().replace(" ", "_") or "model" for role in table["role"]],
    )
    return [Match(*row) for row in table.itertuples(index=False)], found.account().kept()


def mapping_table(mapping: Sequence[Match]) -> pd.DataFrame:
    """The table that `read_mapping` reads."""
    return pd.DataFrame(mapping).astype({"low": float, "high": float})


def _check(match: Match, data_sets: Sequence[AttributeTable]) -> AttributeTable:
    by_name = {each.name.rpartition(".")[0]: each for each in data_sets} | {
        each.name: each for each in data_sets
    }
    if not match.data_set or match.data_set not in by_name:
        known = name_some([each.name for each in data_sets], 8)
        raise InputError(f"The mapping names a data set “{match.data_set}”, but the data sets are {known}.")
    data_set, where = by_name[match.data_set], f"“{match.column}” of {match.data_set}"
    if name_key(match.column) not in {name_key(attribute.name) for attribute in data_set.attributes}:
        raise InputError(f"The mapping lists {where}, which has no such column of ratings.")
    if match.role not in ROLES:
        raise InputError(f"The role of {where} is “{match.role}”. Use one of: {', '.join(ROLES)}.")
    if not NAME.fullmatch(match.attribute):
        raise InputError(
            f"“{match.attribute}” cannot name an attribute. Start with a letter, and use _ for spaces."
        )
    if (match.low is None) != (match.high is None):
        raise InputError(f"Give both ends of the range of {where}, or neither.")
    return data_set


def _likeness(one: str, other: str) -> tuple[bool, str] | None:
    if any(prefix + one == other or prefix + other == one for prefix in _NEGATIONS):
        return True, "opposite meaning"
    if any({one, other} <= group for group in _SYNONYMS):
        return False, "similar meaning"
    numbered_apart = one.rstrip("0123456789") == other.rstrip("0123456789")
    if not numbered_apart and difflib.SequenceMatcher(None, one, other).ratio() >= 0.8:
        return False, "similar spelling"
    return None
