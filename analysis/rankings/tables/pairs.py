"""A row for each pair, and a column that says which of the two was chosen."""

import re

import pandas as pd

from analysis.inputs.responses import SHOWN_COLUMNS, TRUE_OR_FALSE, refuse_rows
from analysis.rankings.tables.layouts import CHOICE_ROLES, pair_roles
from analysis.rankings.tables.ties import no_answer_codes, settle_ties
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import header_key, how, is_missing
from studies.tables.numbers import plain_number
from studies.tables.reading import no_column
from studies.tables.table import Table
from studies.tables.text import header_words
from studies.tables.values import as_number

_TIE = re.compile(r"0\.5|=|tied?|draw|same|equal|both|neither|no preference")


def read_pairs(table: Table) -> pd.DataFrame:
    """The items by place and by screen position."""
    role, header = _choice_column(table)
    about, codes = table.by_role(), no_answer_codes(table)
    sides = [table.columns(side)[0] for side in pair_roles(table)]
    a, b, choice = (table.cells[each] for each in (*sides, header))
    names_item = (role == "winner") & (choice != "") & ((choice == a) | (choice == b))
    tied = ~names_item & table.where(header, lambda cell: _TIE.fullmatch(_plain(table, cell)))
    if tied.any():
        settle_ties(table, tied, f"{header} is “{choice[tied].iloc[0]}”")
    answered = names_item | ~table.where(header, lambda cell: is_missing(cell) or cell.casefold() in codes)
    answered &= ~tied & ((a != "") | (b != ""))

    if role == "winner" and names_item[answered].all():
        a_won = choice == a
    else:
        meanings = _sides(sides) if role == "winner" else _yes_or_no(role)
        spellings = {cell: meanings.get(_plain(table, cell)) for cell in choice[answered].unique()}
        a_won = choice.map(spellings)
        unknown = answered & a_won.isna()
        wrong = unknown & ~names_item if (unknown & ~names_item).any() else unknown
        cells = table.cells.reindex(about.index)
        refuse_rows(cells, wrong.to_numpy(), table.name, [*sides, header], _ways(role, header, *sides))
        table.notes += [
            f"In “{header}”, {name_some(said)} meant that the item in “{side}” was chosen."
            for side, won in zip(sides, (True, False), strict=True)
            if (said := [cell for cell, meant in spellings.items() if meant == won])
        ]
        a_won = a_won.eq(True)
    places = pd.DataFrame({"first": a.where(a_won, b), "second": b.where(a_won, a)}).where(answered, "")
    return places.join(about[[role for role in SHOWN_COLUMNS if role in about]])


def _plain(table: Table, cell: str) -> str:
    """In lower case, with a declared answer as its number, and 1.0 as 1."""
    number = plain_number(as_number(cell, table.declared))
    return cell.lower() if number is None else f"{number:g}"


def _choice_column(table: Table) -> tuple[str, str]:
    found = {role: header for role in CHOICE_ROLES if (header := table.column(role))}
    if not found:
        raise no_column(table, "winner")
    role = min(found, key=lambda role: (found[role] not in table.declared_columns, role))
    if others := [header for header in found.values() if header != found[role]]:
        if found[role] not in table.declared_columns:
            raise InputError(
                f"{table.name} says what was chosen in {name_some(list(found.values()))}. "
                f"Leave out all but one{how('ignore', others[0])}."
            )
        table.ignore(others, "another column says what was chosen")
    return role, found[role]


def _sides(headers: list[str]) -> dict[str, bool]:
    """The words that point to one column, as "left" does to left_image. True is the first column."""
    a, b = (
        {*usual, header.lower(), header_key(header), *header_words(header)}
        for usual, header in zip((("1", "a", "first"), ("2", "b", "second")), headers, strict=True)
    )
    return dict.fromkeys(a - b, True) | dict.fromkeys(b - a, False)


def _yes_or_no(role: str) -> dict[str, bool]:
    return {word: (meant == "true") == (role == "a_chosen") for word, meant in TRUE_OR_FALSE.items()}


def _ways(role: str, header: str, a: str, b: str) -> str:
    if role != "winner":
        return f"Use 1 where “{a if role == 'a_chosen' else b}” was chosen, and 0 where it was not."
    return (
        f"That names neither item. If the column holds 0 and 1, say whether 1 means that “{a}” was chosen"
        f"{how('column', f'{header}=a_chosen')} or “{b}”{how('column', f'{header}=b_chosen')}. "
        f"Declare other answers as 1 for “{a}” and 2 for “{b}”{how('answer', 'ANSWER=1')}. "
        f"If it names no winners, leave it out{how('ignore', header)}."
    )
