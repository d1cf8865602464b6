"""Ties cannot be analysed. They are refused, or left out if the researcher says so."""

import pandas as pd

from cogsite.common.wording import counted
from cogsite.errors import InputError
from studies.tables import how
from studies.tables.table import Table

TIE = "tie"


def no_answer_codes(table: Table) -> set[str]:
    return {code.casefold() for codes in table.declared.no_answer.values() for code in codes}


def settle_ties(table: Table, tied: pd.Series, evidence: str, otherwise: str = "") -> None:
    """`tied` is by line, and `evidence` describes the first tie."""
    if TIE in no_answer_codes(table):
        table.leave_out(tied, "tied")
    elif tied.any():
        raise InputError(
            f"{table.name}, line {tied.idxmax()}: {evidence}, which is a tie. Ties cannot be analysed, "
            f"and are in {counted(int(tied.sum()), 'row')}. To leave those trials out, declare ties as no "
            f"answer{how('no_answer', TIE)}.{otherwise}"
        )
