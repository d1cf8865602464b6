"""Ranks as numbers: in a column for each item, or in a row for each."""

import numpy as np
import pandas as pd

from analysis.inputs.responses import RANK_COLUMNS, refuse_rows
from analysis.rankings.tables.layouts import PLACES, RANKINGS, TRIAL_ROLES
from analysis.rankings.tables.ties import no_answer_codes, settle_ties
from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError
from studies.tables import how, is_missing
from studies.tables.doubts import numeric_columns
from studies.tables.numbers import holds_numbers, plain_number
from studies.tables.reading import no_column
from studies.tables.table import Table
from studies.tables.values import as_number, read_values

_SAMPLE = 300


def read_item_columns(table: Table) -> pd.DataFrame:
    """The items by place."""
    headers = table.columns("ranks") or _find_ranks(table)
    if len(headers) < 2:
        raise InputError(
            f"{no_column(table, 'first')} Rankings need {RANKINGS.layouts[PLACES]}, or a column of ranks for "
            f"each item{how('column', 'HEADER=ranks')}."
        )
    ranks = read_values(table, table.cells[headers], np.array(["rank"] * len(headers))).to_numpy()
    row, column = np.nonzero(~np.isnan(ranks))
    lines = table.cells.index[row]
    placings = {"trial": lines, "item": np.array(headers, object)[column], "rank": ranks[row, column]}
    otherwise = f" If a column holds no item’s ranks, leave it out{how('ignore', 'HEADER')}."
    places = _by_place(table, pd.DataFrame(placings, lines), otherwise)
    if short := int(((places != "").sum(axis="columns") < len(headers)).sum()):
        table.notes.append(
            f"Items had no rank in {counted(short, 'row')}, and count as not shown in those trials."
        )
    return places.reindex(table.cells.index, fill_value="")


def read_item_rows(table: Table) -> pd.DataFrame:
    """The items by place, on the first line of each trial."""
    about = table.by_role()
    ranks = read_values(table, table.cells[table.columns("rank")]).iloc[:, 0]
    table.leave_out(ranks.isna(), "unanswered")
    about = about[ranks.notna()]
    refuse_rows(about, (about["item"] == "").to_numpy(), table.name, ["item"], "A rank needs its item.")
    keys = [about[role] for role in (*TRIAL_ROLES, "count") if role in about] or [pd.Series(0, about.index)]
    trial = about.index.to_series().groupby(keys).transform("first")
    placings = pd.DataFrame({"trial": trial, "item": about["item"], "rank": ranks.dropna()})
    problem = (
        "It was ranked before in the same trial. Say which column tells trials apart"
        f"{how('column', 'HEADER=trial')}."
    )
    refuse_rows(about, placings.duplicated(["trial", "item"]).to_numpy(), table.name, ["item"], problem)
    return _by_place(table, placings)


def _find_ranks(table: Table) -> list[str]:
    """Among k columns of numbers no rank is above k, which sets ages and times apart."""
    codes, samples = no_answer_codes(table), {}
    for header in table.undecided():
        given = (cell for cell in table.cells[header].unique()[:_SAMPLE] if cell.casefold() not in codes)
        samples[header] = [as_number(cell, table.declared) for cell in given if not is_missing(cell)]
    numeric = {header: cells for header, cells in samples.items() if holds_numbers(cells)}
    for header, cells in numeric.items():
        numbers = [number for number in map(plain_number, cells) if number is not None]
        if sum((number == 0 or 1 <= number <= len(numeric)) for number in numbers) < len(numbers) / 2:
            table.pass_over([header], "holds no ranks")
    return numeric_columns(table, role="ranks", naming="participant", numeric=numeric)


def _by_place(table: Table, placings: pd.DataFrame, otherwise: str = "") -> pd.DataFrame:
    """`placings` has, by line, an `item`, its `rank` and its `trial`, which is that trial's first line."""
    placings = _from_one(table, placings)
    tied = placings.duplicated(["trial", "rank"], keep=False)
    if tied.any():
        first = placings[tied].iloc[0]
        alike = placings[(placings["trial"] == first["trial"]) & (placings["rank"] == first["rank"])]
        in_tied_trial = placings["trial"].isin(placings["trial"][tied])
        evidence = f"{name_some(list(alike['item']))} share the rank {first['rank']:g}"
        settle_ties(table, in_tied_trial.groupby(level=0).any(), evidence, otherwise)
        placings = placings[~in_tied_trial]
    size = placings.groupby("trial")["rank"].transform("size")
    for wrong, problem in (
        ((placings["rank"] % 1 > 0) | (placings["rank"] > size), "Ranks must run 1, 2, 3 with none skipped."),
        (placings["rank"] < 1, f"If that stands for no rank, declare the code{how('no_answer', 'CODE')}."),
        (size > len(RANK_COLUMNS), "Rankings may hold at most eight items."),
        (size < 2, "A ranking needs at least two items."),
    ):
        if wrong.any():
            first = placings[wrong].iloc[0]
            raise InputError(
                f"{table.name}, line {first.name}: “{first['item']}” has the rank {first['rank']:g} among "
                f"{counted(size[wrong].iloc[0], 'ranked item')}. {problem}{otherwise}"
            )
    trial, lines = pd.factorize(placings["trial"], sort=True)
    grid = np.full((len(lines), size.to_numpy().max(initial=2)), "", object)
    grid[trial, placings["rank"].to_numpy(int) - 1] = placings["item"]
    return pd.DataFrame(grid, lines, RANK_COLUMNS[: grid.shape[1]], dtype=object)


def _from_one(table: Table, placings: pd.DataFrame) -> pd.DataFrame:
    """0 is an item that was not ranked, unless ranks start there."""
    scale, zero = table.declared.scale_of("rank"), placings["rank"] == 0
    if scale and scale[0] == 0:
        table.notes.append("Rank 0 is first.")
        return placings.assign(rank=placings["rank"] + 1)
    table.notes.append("Rank 1 is first.")
    if not zero.any():
        return placings
    if (zero.groupby(placings["trial"]).sum() == 1).all():
        scale_from_0 = f"0..{placings['rank'].max():g}"
        raise InputError(
            f"{table.name} has one rank of 0 in every trial. Say whether 0 is first"
            f"{how('scale', scale_from_0)}, or stands for an item that was not ranked"
            f"{how('no_answer', '0')}."
        )
    table.notes.append("0 stood for no rank.")
    return placings[~zero]
