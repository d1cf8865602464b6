import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.matching import Match, complete_mapping, mapping_table, read_mapping, suggest_matches
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.results import Settings
from analysis.reports.csv_files import csv_bytes
from cogsite.errors import InputError

RATINGS = np.linspace(2, 6, 12)


def data_set(name, prefix=None, **columns):
    return AttributeTable.from_means(name, pd.DataFrame(columns, [f"{prefix or name}{n}" for n in range(12)]))


def test_suggests_spellings_synonyms_and_opposites():
    first = data_set("a", **dict.fromkeys(["happy", "smart", "natural_colour", "Sharp", "item1"], RATINGS))
    second = data_set(
        "b", **dict.fromkeys(["unhappy", "intelligent", "natural_color", "sharp", "item2"], RATINGS)
    )
    assert {(s.column, s.attribute, s.reversed) for s in suggest_matches([first, second])} == {
        ("unhappy", "happy", True),
        ("intelligent", "smart", False),
        ("natural_color", "natural_colour", False),
    }
    assert stack_data_sets([first, second]).shared == ["Sharp"]


def test_declared_ranges_and_reversal_give_one_scale():
    sets = [data_set("a", happy=RATINGS), data_set("b", sad=RATINGS * 10)]
    stack = stack_data_sets(
        sets, [Match("a", "happy", "happy", 1, 7), Match("b", "sad", "happy", 0, 100, True)]
    )
    assert stack.table["happy"].to_numpy() == pytest.approx([*RATINGS, *(7 - 0.6 * RATINGS)])
    assert not stack.warnings


def test_differences_between_collections_survive_unless_standardising_is_chosen():
    sets = [data_set("a", x=RATINGS), data_set("b", x=RATINGS + 1)]
    assert stack_data_sets(sets).table["x"].tolist() == [*RATINGS, *(RATINGS + 1)]
    standardised = stack_data_sets(sets, settings=Settings(standardise=True)).table["x"].to_numpy()
    assert standardised[:12] == pytest.approx(standardised[12:])


def test_undeclared_scales_that_clearly_differ_are_aligned_with_a_warning():
    stack = stack_data_sets([data_set("a", x=RATINGS), data_set("b", x=RATINGS * 15)])
    assert stack.table["x"].max() == pytest.approx(6)
    assert "no range was declared" in stack.warnings[0]


def test_values_beyond_another_data_sets_declared_range_are_not_taken_for_that_scale():
    survey = data_set("b", x=RATINGS - 1).with_scale(1, 5)
    assert stack_data_sets([data_set("a", x=RATINGS), survey]).guessed_scales == ["x"]
    assert stack_data_sets([data_set("a", x=RATINGS / 2 + 1), survey]).guessed_scales == []


def test_an_image_in_two_data_sets_is_one_row():
    sets = [data_set("a", "p", x=RATINGS, y=RATINGS), data_set("b", "p", x=RATINGS + 1, z=RATINGS)]
    stack = stack_data_sets(sets)
    assert stack.table.loc["p0"].tolist() == [2.5, 2, 2]
    assert "share 12 image names" in stack.warnings[0]
    assert len(stack_data_sets(sets, settings=Settings(separate_images=True)).table) == 24


def test_roles_and_unusable_columns_are_recorded():
    sets = [data_set("a", x=RATINGS, x_sd=RATINGS, y=RATINGS, z=RATINGS, flat=np.ones(12))]
    stack = stack_data_sets(
        sets, [Match("a", "y", "y", role="auxiliary"), Match("a", "z", "z", role="left_out")]
    )
    assert (stack.modelled, stack.auxiliary) == (["x"], ["y"])
    assert set(stack.left_out) == {"x_sd (a)", "z (a)", "flat (a)"}
    assert stack.overlap.to_dict() == {"a": {"x": 12, "y": 12}}


def test_a_mapping_file_can_be_short_and_is_read_back_in_full():
    sets = [data_set("a.csv", x=RATINGS, y=RATINGS)]
    short, _ = read_mapping(b"Data set;Column;Attribute;Low;High;Reversed\na;X;neat;0,5;7;yes\n", name="map")
    mapping = complete_mapping(sets, short)
    assert mapping == [Match("a.csv", "x", "neat", 0.5, 7, True), Match("a.csv", "y", "y")]
    assert read_mapping(csv_bytes(mapping_table(mapping), simulated=False), name="map")[0] == mapping


@pytest.mark.parametrize(
    ("match", "message"),
    [
        (Match("c", "x", "x"), "data set “c”"),
        (Match("a", "w", "x"), "no such column"),
        (Match("a", "x", "y"), "both mapped"),
        (Match("a", "x", "x", 1), "both ends"),
        (Match("a", "x", "x", 7, 1), "lower number"),
        (Match("a", "x", "x", 1, 5), "outside its range"),
        (Match("a", "x", "x y"), "cannot name"),
        (Match("a", "x", "x", role="extra"), "role"),
    ],
)
def test_a_wrong_mapping_is_refused(match, message):
    with pytest.raises(InputError, match=message):
        stack_data_sets([data_set("a", x=RATINGS, y=RATINGS)], [match])


def test_spellings_of_one_name_are_one_image_and_doubtful_ones_are_pointed_out():
    first = data_set("a", "x/img", x=RATINGS)
    assert len(stack_data_sets([first, data_set("b", "IMG", x=RATINGS)]).table) == 12
    stack = stack_data_sets([first, data_set("b", "y/img", x=RATINGS)])
    assert len(stack.table) == 24
    assert "“y/img0” beside “x/img0”" in stack.warnings[0]
