"""A column for each place, whose cells name items. Some cells only seem to."""

import re

import numpy as np
import pandas as pd

from analysis.inputs.responses import SHOWN_COLUMNS
from analysis.rankings.tables.layouts import PLACE_ROLES
from analysis.rankings.tables.ties import no_answer_codes, settle_ties
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import how, is_missing
from studies.tables.table import Table

# What R, pandas, Excel and databases write for an empty cell. "none" or 0 may well name a condition.
_WRITTEN_FOR_EMPTY = {"na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "\\n"}
_CODE = re.compile(r"-1|-?99+|-9|-77|-88")
_ZERO = re.compile(r"0([.,]0+)?")
_TIE_SIGN = re.compile(r"[=~]")
_JOINT = re.compile(r"\s*(?:[=~/,;|&+]|\sand\s)\s*")


def read_places(table: Table) -> pd.DataFrame:
    """The items by place and by screen position, with no item as an empty cell."""
    about = table.by_role()
    ranked, shown = (
        about[[role for role in roles if role in about]] for roles in (PLACE_ROLES, SHOWN_COLUMNS)
    )
    # Whatever was shown, or stands on a line declared as data, is an item however it is spelt.
    sure = set(ranked[table.on_lines(table.declared.keep_lines)].to_numpy().ravel())
    sure.update(
        cell
        for cell in pd.unique(shown.to_numpy().ravel())
        if cell.lower() not in _WRITTEN_FOR_EMPTY or _comes_ahead(shown.to_numpy(), cell)
    )
    if blanks := _blanks(table, ranked, sure):
        table.notes.append(f"{name_some(blanks)} stood for no item.")
        ranked, shown = (cells.mask(cells.isin(blanks), "") for cells in (ranked, shown))
    _settle_ties(table, ranked, sure)
    return pd.concat([ranked, shown], axis="columns")


def _comes_ahead(grid: np.ndarray, cell: str) -> bool:
    following = grid[:, 1:][grid[:, :-1] == cell]
    return any(each != cell and not is_missing(each) for each in set(following))


def _blanks(table: Table, ranked: pd.DataFrame, sure: set[str]) -> list[str]:
    grid, codes = ranked.to_numpy(), no_answer_codes(table)
    cells = [cell for cell in pd.unique(grid.ravel()) if cell]
    blanks = [
        cell
        for cell in cells
        if cell.casefold() in codes or (cell.lower() in _WRITTEN_FOR_EMPTY and cell not in sure)
    ]
    for cell in cells:
        plain = is_missing(cell) or _ZERO.fullmatch(cell)
        if cell in sure or cell in blanks or not (plain or _CODE.fullmatch(cell)) or _comes_ahead(grid, cell):
            continue
        # It never beat an item, so it either pads short rankings or always lost.
        found, others, places = grid == cell, len(cells) - len(blanks) - 1, grid.shape[1]
        if (found.sum(axis=1) > 1).any() or (plain and others == places > 2):
            blanks.append(cell)
        elif others >= places > 2:
            line = ranked.index[found.any(axis=1)][0]
            raise InputError(
                f"{table.name}, line {line}: “{cell}” only ever comes last, and may stand for no item. "
                f"Declare it as a code{how('no_answer', cell)}, or say that this line’s cells are all items"
                f"{how('keep_lines', str(line))}."
            )
    return blanks


def _settle_ties(table: Table, ranked: pd.DataFrame, sure: set[str]) -> None:
    grid = ranked.to_numpy()
    cells = dict.fromkeys(cell for cell in pd.unique(grid.ravel()) if cell)
    ties = []
    for cell in cells:
        parts = [part.strip("\"' ") for part in _JOINT.split(cell.strip("{}[]()"))]
        known = [part in cells for part in parts]
        if cell in sure or len(parts) < 2 or not (all(known) or (any(known) and _TIE_SIGN.search(cell))):
            continue
        # "blur+noise" is an item of its own if it was ever ranked against "blur".
        if set(parts).isdisjoint(grid[(grid == cell).any(axis=1)].ravel()):
            ties.append(cell)
    if ties:
        tied = ranked.isin(ties).any(axis="columns")
        as_data = how("keep_lines", str(tied.idxmax()))
        otherwise = f" If that is one item’s name, say that the line is data{as_data}."
        settle_ties(table, tied, f"“{ties[0]}” puts several items in one place", otherwise)
