"""Rows and columns that would change a result unseen are refused, and their honest look-alikes are read."""

import numpy as np
import pandas as pd
import pytest

from cogsite.errors import InputError
from studies.tables.summaries import find_summaries
from tests.studies.tables.test_ratings import (
    GRID,
    JSPSYCH,
    LONG,
    MEANS,
    assert_is_grid,
    means,
    single,
    with_sloppy,
)

BY_ID = pd.DataFrame({"id": LONG["rater"], "Bild": LONG["image"].str[:5], "beauty": LONG["rating"]})
NOUNS = [start + end for start in "bcfhm" for end in ("at", "og", "ow", "en")]
KINDS = np.array(list("abbaaababbbaaaabaaab"))


def test_an_id_that_another_column_crosses_may_name_the_raters():
    with pytest.raises(InputError, match=r"“Bild”.*--column Bild=image"):
        means(BY_ID)
    np.testing.assert_allclose(means(BY_ID, "--column Bild=image").values[:, 0], GRID.mean(axis="columns"))


def test_file_names_outrank_an_id_with_as_many_values():
    square = BY_ID[:25].assign(Bild=LONG["image"])
    assert means(square).images == tuple(GRID.index[:5])


def test_an_id_that_numbers_the_ratings_names_no_images():
    for raters in ("rater", "Person"):
        with pytest.raises(InputError, match=r"--column \w+=image"):
            means(BY_ID.assign(id=range(100), **{raters: LONG["rater"]}))


def test_raters_under_any_header_may_cross_the_images():
    table = pd.concat([MEANS.assign(Person=name) for name in ("anna", "bert")]).reset_index()
    np.testing.assert_array_equal(means(table).values, MEANS)


def two_questions(table, rating, **cells):
    first, second = ({header: pair[at] for header, pair in cells.items()} for at in (0, 1))
    return pd.concat([table.assign(**first), table.assign(**second, **{rating: 8 - table[rating]})])


def html(question):
    return '<img src="' + LONG["image"] + '"><p>Trial ' + LONG.index.astype(str) + f"</p><b>{question}</b>"


@pytest.mark.parametrize(
    ("table", "header"),
    [
        (two_questions(JSPSYCH, "response", stimulus=(html("Calm?"), html("Tense?"))), "prompt"),
        (two_questions(JSPSYCH, "response", prompt=("Calm?", "Tense?")), "prompt"),
        (two_questions(JSPSYCH, "response", task=("Calm?", "Tense?")), "task"),
        (two_questions(LONG, "rating", Frage=("Calm?", "Tense?")), "Frage"),
    ],
    ids=range(4),
)
def test_two_questions_are_not_pooled(table, header):
    for reader in (single, means):
        with pytest.raises(InputError, match=f"--column {header}=attribute"):
            reader(table)
    found = means(table, f"--column {header}=attribute").values
    np.testing.assert_allclose(found, np.c_[GRID.mean(axis="columns"), 8 - GRID.mean(axis="columns")])
    np.testing.assert_allclose(means(table, f"--ignore {header}").values, 4)


def test_questions_that_differ_between_raters_are_not_pooled():
    with pytest.raises(InputError, match="--column prompt=attribute"):
        single(JSPSYCH.assign(stimulus=html("Calm?").where(LONG["rater"] < "p3", html("Tense?"))))


def test_survey_screens_keep_their_questions_apart_under_each_prompt():
    table = two_questions(JSPSYCH, "response", stimulus=(html("Left"), html("Right")))
    table["response"] = '{"Q0":' + table["response"].astype(str) + ',"Q1":1}'
    found = means(table, "--column prompt=attribute").values.mean(axis=0)
    np.testing.assert_allclose(found, [GRID.mean(axis=None), 1, 8 - GRID.mean(axis=None), 1])


def test_a_counter_or_a_caption_is_no_second_question():
    assert_is_grid(JSPSYCH.assign(stimulus=html("Calm?")))
    assert_is_grid(JSPSYCH.assign(stimulus=html("Calm?") + np.repeat(NOUNS, 5)))


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Ausschluss", "nein", "ja"),
        ("filter_$", 1, 0),
        ("filter_$", "Selected", "Not Selected"),
        ("raus", "", "x"),
        ("除外", 0, 1),
        ("gebruiken", "WAAR", "ONWAAR"),
        ("exclude", 2, 1),
    ],
)
def test_a_yes_or_no_about_each_rater_may_exclude_them(header, good, bad):
    table = with_sloppy(header, good, bad)
    for each in (table, table.rename(columns={"rating": "beauty"})):
        for reader in (single, means):
            with pytest.raises(InputError, match=r"which rows count.*--keep-rows"):
                reader(each)
        assert_is_grid(each, f"--keep-rows '{header}={good}'")


def test_a_mark_on_raters_under_any_header_is_no_attribute():
    table = with_sloppy("weg", 0, 1).rename(columns={"rater": "Person"}).assign(calm=[2, 3, 5] * 40)
    with pytest.raises(InputError, match="“weg” seems to say which rows count"):
        means(table)
    assert means(table, "--keep-rows weg=0").values.shape == (20, 2)


def test_the_prompt_that_made_several_images_is_no_question():
    assert_is_grid(LONG.assign(prompt=np.repeat(NOUNS[:5], 20)))


def test_what_an_export_records_of_a_visit_excludes_nobody():
    one = LONG["rater"] == "p1"
    visit = {"resumed": one, "focus_losses": one * 1, "input": np.where(one, "", "mouse")}
    assert_is_grid(LONG.assign(participant_kind="real", trial_kind="main", **visit))


def test_other_columns_of_two_values_exclude_nobody():
    assert_is_grid(
        LONG.assign(
            sex=[0, 1, 1, 0, 0] * 20, group=list("ABABA") * 20, seen=LONG.index % 3 == 0, agreed="yes"
        )
    )


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("time", np.linspace(900, 4000, 20).astype(int)),
        ("Duration (s)", np.linspace(8, 60, 20).round(1)),
        ("n", [24, 25, 25, 23] * 5),
        ("n_raters", 5),
        ("Anzahl", [24, 25, 25, 23] * 5),
    ],
)
def test_bookkeeping_is_no_attribute(header, values):
    table = MEANS.assign(**{header: values}).reset_index()
    read = means(table)
    np.testing.assert_array_equal(read.values, MEANS)
    assert header in read.notes[0]
    assert means(table, f"--column '{header}=ratings'").values.shape == (20, 4)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("time", MEANS["calm"]),
        ("n", [3, 4, 5, 5] * 5),
        ("Henkilöt", [24, 25, 25, 23] * 5),
        ("Kesto", np.linspace(900, 4000, 20).round(1)),
    ],
)
def test_what_may_be_bookkeeping_or_an_attribute_is_refused(header, values):
    table = MEANS.assign(**{header: values}).reset_index()
    with pytest.raises(InputError, match=rf"“{header}”.*--ignore.*=ratings"):
        means(table)
    np.testing.assert_array_equal(means(table, f"--ignore {header}").values, MEANS)


def test_sliders_and_traits_are_no_bookkeeping():
    table = MEANS.assign(N=MEANS["calm"], repetition=MEANS["calm"], slider=np.arange(20) // 2 * 9 + 9)
    assert means(table.reset_index()).values.shape == (20, 6)


SUMMARIES = {
    "stale": lambda rows: [rows[:-2].mean()],
    "stale, with its spread": lambda rows: [rows[1:].mean(), rows[1:].std()],
    "means of halves": lambda rows: [rows[:10].mean(), rows[10:].mean()],
    "means of kinds": lambda rows: [rows[kind == KINDS].mean() for kind in "ab"],
    "quartiles": lambda rows: [rows.quantile(0.25), rows.quantile(0.75)],
    "range": lambda rows: [rows.max() - rows.min()],
    "interquartile range": lambda rows: [rows.quantile(0.75) - rows.quantile(0.25)],
}


@pytest.mark.parametrize("kind", SUMMARIES)
@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (MEANS.index, ["Wert 1", "Wert 2"]),
        (MEANS.index.str[:5], ["Oben", "Unten"]),
        (MEANS.index.str[:5], ["Q1", "Q3"]),
        (NOUNS, ["oben", "unten"]),
    ],
    ids=["files", "numbered", "numbered too", "words"],
)
def test_summary_rows_of_every_kind_are_refused(kind, names, labels):
    rows = SUMMARIES[kind](MEANS)
    table = pd.concat(
        [MEANS.set_axis(names).assign(kind=KINDS), pd.DataFrame(rows, labels[: len(rows)]).round(2)]
    )
    lines = "22-23" if len(rows) > 1 else "22"
    with pytest.raises(InputError, match=rf"summary.*\(--drop-lines {lines}\)"):
        means(table.to_csv(index_label="image"))
    assert len(means(table.to_csv(index_label="image"), f"--keep-lines {lines}").images) == len(table)


def test_a_last_row_with_more_decimals_than_any_other_was_computed():
    table = pd.concat([MEANS.set_axis(NOUNS), pd.DataFrame([MEANS[3:10].mean()], ["some"])])
    with pytest.raises(InputError, match=r"summary.*--drop-lines 22"):
        means(table.to_csv(index_label="image"))


def test_group_means_between_rows_that_are_named_in_words():
    halves = [MEANS.set_axis(NOUNS)[at : at + 10] for at in (0, 10)]
    parts = [pd.concat([half, half.mean().round(2).to_frame(half.index[0] + "s").T]) for half in halves]
    with pytest.raises(InputError, match=r"group averages.*--drop-lines 12,23"):
        means(pd.concat(parts).to_csv(index_label="image"))


def test_a_stray_name_at_the_foot_is_refused_whatever_its_numbers():
    table = GRID.set_axis(NOUNS[:5], axis="columns").to_csv() + "Spanne,5,5,6,3,4"
    with pytest.raises(InputError, match=r"“Spanne”.*unlike the others.*--drop-lines 22"):
        means(table)


def test_honest_last_rows_are_rarely_refused():
    rng, refused = np.random.default_rng(0), []
    for rows in (8, 20, 60):
        for columns in (1, 2, 4, 12):
            for raters in (3, 10, 25) * 8:
                truth = rng.normal(4, 1, (rows, 1, 1)) + rng.normal(0, 0.5, (rows, columns, 1))
                values = rng.normal(truth, 1, (rows, columns, raters)).round().clip(1, 7).mean(axis=2)
                refused.append(bool(find_summaries(values.round(2), [f"i{n}" for n in range(rows)])))
    assert np.mean(refused) < 0.01


def test_images_may_be_named_in_several_ways():
    names = [f"face{n}" for n in range(16)] + ["house1", "house2", "house3", "tree1"]
    assert len(means(MEANS.set_axis(names).to_csv(index_label="image")).images) == 20
    assert_is_grid(LONG.assign(rater=LONG["rater"].replace("p5", "zoe")))
