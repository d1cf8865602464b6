"""Decide what a row and a column of a table of rankings stand for."""

from analysis.inputs.responses import RANK_COLUMNS, SHOWN_COLUMNS
from cogsite.errors import InputError
from studies.tables import Role, Wanted, how
from studies.tables.numbers import holds_numbers
from studies.tables.programs import RATER_HEADERS
from studies.tables.reading import no_column
from studies.tables.table import Table
from studies.tables.text import header_words

PLACES, ITEMS, PAIRS, LONG = "places", "items", "pairs", "long"
PLACE_ROLES = (*RANK_COLUMNS, "ninth")
CHOICE_ROLES = ("winner", "a_chosen", "b_chosen")
TRIAL_ROLES = ("participant", "set", "block", "trial", "participant_kind", "included", "status", "trial_kind")

_ORDINALS = ("1st", "2nd", "3rd", *(f"{number}th" for number in range(4, 10)))
_OWN_ROLES = {
    PLACES: {*PLACE_ROLES},
    ITEMS: {"ranks"},
    PAIRS: {"item_a", "item_b", *CHOICE_ROLES},
    LONG: {"item", "rank"},
}


def _place(number: int) -> Role:
    word, ordinal = PLACE_ROLES[number - 1], _ORDINALS[number - 1]
    return Role(word, f"{ordinal} {word}_place {word}_choice {ordinal}_choice rank_{number} place_{number}")


def _side(letter: str, number: int, side: str) -> tuple[Role, Role]:
    nouns = ("item", "condition", "image", "stimulus", "option", "player")
    items = [f"{noun}_{mark} {side}_{noun}" for mark in (letter, number, side) for noun in nouns]
    verbs = ("chosen", "selected", "preferred", "won")
    choices = [f"{letter}_{verb} is_{letter}_{verb}" for verb in verbs]
    return Role(f"item_{letter}", " ".join([*items, side])), Role(f"{letter}_chosen", " ".join(choices))


RANKINGS = Wanted(
    roles=[
        Role("participant", RATER_HEADERS, personal=True),
        Role("set", "set_id stimulus_set image_set scene"),
        *map(_place, range(1, len(PLACE_ROLES) + 1)),
        Role("ranks", many=True),
        *_side("a", 1, "left"),
        *_side("b", 2, "right"),
        Role("winner", "chosen choice selected selection preferred preference picked response answer"),
        Role("loser"),
        Role("item", "condition image stimulus option"),
        Role("rank", "ranking place"),
        Role("count", "counts freq frequency votes voters n times weight weights"),
        *map(Role, (*TRIAL_ROLES[2:], "simulated", *SHOWN_COLUMNS)),
    ],
    layouts={
        PLACES: "a column for each place, naming the item that took it",
        ITEMS: "a column of ranks for each item",
        PAIRS: "a row for each pair, with the item that was chosen",
        LONG: "a row for each item of a trial, with its rank",
    },
    answers=True,
)


def settle_layout(table: Table) -> None:
    """Give the table its layout, and take back the roles that mean nothing in it."""
    table.layout = table.declared.layout or _layout(table)
    if table.layout == PLACES and not table.column("first") and table.column("loser"):
        _recast(table, {"winner": "first", "loser": "second"})
    if table.layout == PAIRS and not (table.column("item_a") and table.column("item_b")):
        _recast(table, {"first": "item_a", "second": "item_b"} if table.column("first") else {})
    for role in {"loser"}.union(*_OWN_ROLES.values()) - _OWN_ROLES[table.layout]:
        table.unassign(role)
        if headers := table.columns(role):
            raise InputError(
                f"{table.name} has {RANKINGS.layouts[table.layout]}, so “{headers[0]}” cannot be the {role}. "
                f"Leave it out{how('ignore', headers[0])}, or declare the layout{how('layout', 'NAME')}."
            )
    needed = {PLACES: RANK_COLUMNS[:2], PAIRS: pair_roles(table), LONG: ("item", "rank")}
    for role in needed.get(table.layout, ()):
        if not table.column(role):
            raise no_column(table, role)


def pair_roles(table: Table) -> tuple[str, ...]:
    return (
        SHOWN_COLUMNS[:2] if table.column("shown_2") and not table.column("item_a") else ("item_a", "item_b")
    )


def _layout(table: Table) -> str:
    def has(*roles: str) -> bool:
        return all(map(table.column, roles))

    if has("ranks"):
        return ITEMS
    pair = has("item_a", "item_b") or has("first", "second") or has("shown_1", "shown_2")
    if pair and any(map(has, CHOICE_ROLES)) and not has("third"):
        return PAIRS
    if has("first") or has("second") or has("winner", "loser"):
        _refuse_numbered_ranks(table)
        return PLACES
    if has("item", "rank"):
        return LONG
    if has("item_a", "item_b") and not holds_numbers(table.cells[table.columns("item_a")[0]]):
        return PAIRS
    return ITEMS


def _recast(table: Table, roles: dict[str, str]) -> None:
    for old, new in roles.items():
        table.unassign(new)
        if header := table.column(old):
            table.roles[header] = new


def _refuse_numbered_ranks(table: Table) -> None:
    """A 3 under "rank_1" may be the item that came first, or the rank of the first item."""
    header = table.column("first")
    if not header or header in table.declared_columns or header_words(header) not in (["rank"], ["place"]):
        return
    if holds_numbers(table.cells[header]):
        raise InputError(
            f"{table.name}: the numbers in “{header}” may name the item ranked first{how('layout', PLACES)}, "
            f"or be the ranks of the first item{how('layout', ITEMS)}. Say which."
        )
