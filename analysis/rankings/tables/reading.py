"""From a file of rankings to its trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.inputs.responses import SHOWN_COLUMNS, Responses, select_responses
from analysis.inputs.trial_rows import choose_trials, keep_block, reasons_left_out, refuse_empty
from analysis.rankings.tables.counts import read_counts
from analysis.rankings.tables.doubts import refuse_ignored_columns
from analysis.rankings.tables.layouts import ITEMS, LONG, PAIRS, PLACES, RANKINGS, TRIAL_ROLES, settle_layout
from analysis.rankings.tables.pairs import read_pairs
from analysis.rankings.tables.places import read_places
from analysis.rankings.tables.ranks import read_item_columns, read_item_rows
from analysis.stats.trials import Trials
from cogsite.common.wording import counted
from studies.tables import Account, Declarations
from studies.tables.reading import read
from studies.tables.table import Table

_READERS = {PLACES: read_places, ITEMS: read_item_columns, PAIRS: read_pairs, LONG: read_item_rows}


@dataclass(frozen=True)
class RankingTable:
    responses: Responses
    with_excluded: Trials | None
    """The trials as if nobody had been excluded, if that adds any."""
    simulated: bool
    left_out: dict[str, int]
    """The number of the file's rows not used, by reason."""
    account: Account


def read_rankings(
    data: bytes,
    *,
    name: str,
    declared: Declarations | None = None,
    block: int | None = None,
    item_order: Sequence[str] = (),
) -> RankingTable:
    """The included main trials. Raises Refusal for anything that cannot be read safely."""
    with read(data, name=name, wanted=RANKINGS, declared=declared) as table:
        keep_block(table, block)
        simulated, excluded = choose_trials(table, readmitting=True)
        settle_layout(table)
        rows = _rankings(table)
        theirs = excluded[rows.index]
        table.leave_out(excluded, "not included")
        if theirs.all():
            table.leave_out(pd.Series(True, table.cells.index), "unanswered")
        refuse_empty(table)
        responses = select_responses(rows[~theirs], name=name, item_order=item_order)
        items = responses.trials.items
        everyone = select_responses(rows, name=name, item_order=items).trials if theirs.any() else None
        if unanswered := table.left_out.get("unanswered"):
            warning = f"{counted(unanswered, 'row')} with no ranking had to be left out."
            responses = replace(responses, warnings=[*responses.warnings, warning])
        return RankingTable(responses, everyone, simulated, reasons_left_out(table), table.account())


def _rankings(table: Table) -> pd.DataFrame:
    """A row for each ranking, with its items by place and what is known of its trial."""
    places = _READERS[str(table.layout)](table)
    answered = (places.drop(columns=list(SHOWN_COLUMNS), errors="ignore") != "").any(axis="columns")
    table.leave_out(~answered, "unanswered")
    about = table.by_role()
    about = about[[role for role in (*TRIAL_ROLES, *SHOWN_COLUMNS) if role in about and role not in places]]
    rows = places.join(about, how="inner")
    refuse_ignored_columns(table, rows)
    if (counts := read_counts(table, rows)) is None:
        return rows
    table.leave_out(counts == 0, "with a count of 0")
    return rows.assign(count=counts)[counts > 0]
