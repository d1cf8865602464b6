"""Unused columns that would change the results of rankings are refused, and others are not."""

from itertools import permutations

import pytest

from studies.tables import Refusal
from tests.analysis.rankings.test_layouts import (
    ITEMS,
    ORDERS,
    PLACES,
    RANKS,
    WINNERS,
    by_rater,
    coded,
    orders,
    pairs,
    read,
    text,
)

TIMES = [40, 3, 17, 3, 9, 28]
THREE = list(permutations("abc"))


def counted(rows, *before):
    return [[*before, *row, times] for row, times in zip(rows, TIMES, strict=False)]


@pytest.mark.parametrize("header", ["Anzahl", "n_raters", "kpl"])
@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("set,first,second,third", counted(THREE, "cat") + counted(THREE, "dog")),
        ("condition,first,second,third", counted(THREE, "day") + counted(THREE, "night")),
        ("rater,first,second,third", counted(THREE, "p") + counted(THREE, "q")),
        (",".join(ITEMS), counted(RANKS)),
    ],
    ids=["sets", "conditions", "raters", "ranks"],
)
def test_counts_are_known_by_rankings_that_never_repeat(columns, rows, header):
    table = text(f"{columns},{header}", rows)
    with pytest.raises(Refusal, match=f"counts.*--column {header}=count"):
        read(table)
    assert len(orders(table, column=f"{header}=count")) == sum(row[-1] for row in rows)


@pytest.mark.parametrize("table", ["first,second,%\na,b,70\nb,a,30", "first,second,n_raters\na,b,9\nb,c,9"])
def test_two_rows_or_equal_counts_are_enough(table):
    with pytest.raises(Refusal, match="seems to hold counts"):
        read(table)


@pytest.mark.parametrize("form", ["{}%", "{}.5", '"{},5 %"', "0.{}"])
@pytest.mark.parametrize(("columns", "rows"), [(PLACES, ORDERS), (",".join(ITEMS), RANKS)], ids=["a", "b"])
def test_shares_are_not_ignored(columns, rows, form):
    table = text(f"{columns},Anteil", [[*row[:-1], form.format(row[-1])] for row in counted(rows)])
    with pytest.raises(Refusal, match=r"“Anteil”.*shares.*--ignore Anteil"):
        read(table)


@pytest.mark.parametrize("sides", [(1, 2), (0, 1), ("left", "right"), ("vasen", "oikea"), ("f", "j")])
def test_a_column_of_two_values_may_say_which_of_two_won(sides):
    table = pairs("first,second,Wahl", coded(*sides))
    without_raters = "\n".join(line.split(",", 1)[1] for line in table.splitlines())
    for each in (table, without_raters):
        with pytest.raises(Refusal, match=r"winners.*--column Wahl=winner"):
            read(each)
    found = orders(table, column="Wahl=winner", answer=[f"{sides[0]}=1", f"{sides[1]}=2"])
    assert [order[0] for order in found] == WINNERS


@pytest.mark.parametrize(
    ("header", "label"), [("Teilnehmer", "p{}"), ("vp", "{}"), ("user", "u{}@x.org"), ("誰", "10{}")]
)
@pytest.mark.parametrize(("columns", "rows"), [(PLACES, ORDERS), (",".join(ITEMS), RANKS)], ids=["a", "b"])
def test_labels_that_repeat_may_name_the_participants(columns, rows, header, label):
    table = text(f"{header},{columns}", [[label.format(at // 3 + 1), *row] for at, row in enumerate(rows)])
    with pytest.raises(Refusal, match=f"--column '?{header}=participant"):
        read(table)
    assert read(table, column=f"{header}=participant").responses.trials.participant_count == 10
    assert orders(table, ignore=header) == ORDERS


def test_labels_that_every_participant_meets_once_may_name_the_sets():
    rows = [[*row, "xyz"[at % 3]] for at, row in enumerate(by_rater(ORDERS))]
    with pytest.raises(Refusal, match="--column Szene=set"):
        read(text(f"participant,{PLACES},Szene", rows))


def test_a_yes_or_no_about_a_few_participants_may_exclude_them():
    rows = [[*row, "ja" if at < 3 else "nein"] for at, row in enumerate(ORDERS)]
    for table in (text(f"{PLACES},raus", rows), text(f"rater,{PLACES},raus", by_rater(rows))):
        with pytest.raises(Refusal, match="which rows count"):
            read(table)
        assert orders(table, keep_rows="raus=nein") == ORDERS[3:]


def test_a_column_that_could_name_items_may_choose_the_rows():
    table = text(
        f"condition,{PLACES}", [["day" if at < 9 else "night", *row] for at, row in enumerate(ORDERS)]
    )
    assert orders(table, keep_rows="condition=day") == ORDERS[:9]


def test_what_describes_a_participant_or_a_trial_needs_no_declaration():
    rows = [
        [f"p{at // 6}", *order[:2], 1 + at // 6 % 2, "xy"[at % 6 // 3], 1 + at % 2, 800 + at**2, 1 + at % 5]
        for at, order in enumerate(ORDERS)
    ]
    assert len(orders(text("rater,first,second,hand,part,session,rt,confidence", rows))) == 30
    rows = [
        [*order, 20 + at % 7, "fm"[at % 2], at % 3 + 1, f"R_{at}", "nice" * (at == 3)]
        for at, order in enumerate(ORDERS)
    ]
    assert orders(text(f"{PLACES},age,gender,trial_number,code,comment", rows)) == ORDERS
