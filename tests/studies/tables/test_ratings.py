"""Untidy tables of ratings: each gives what the tidy one gives, or is refused with the way out."""

import re
import shlex
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.reading import read_data_set
from analysis.ratings.tables.reading import read_ratings
from cogsite.common.wording import naming_flags
from cogsite.errors import InputError
from studies.tables.options import add_table_options, declared_for
from studies.tables.summaries import find_summaries
from tests.studies.tables.test_reading import workbook

RNG = np.random.default_rng(1)
IMAGES = pd.Index([f"pic{number:02}.jpg" for number in range(20)], name="image")
GRID = pd.DataFrame(
    (RNG.normal(4, 1.2, (20, 1)) + RNG.normal(0, 0.8, (20, 5))).round().clip(1, 7).astype(int),
    IMAGES,
    pd.Index([f"p{number}" for number in range(1, 6)], name="rater"),
)
LONG = GRID.stack().reset_index(name="rating")
SLOPPY = pd.DataFrame({"image": IMAGES, "rater": "p9", "rating": 7})
MEANS = pd.DataFrame(RNG.normal(4, 1, (20, 3)).round(2), IMAGES, ["beauty", "calm", "depth"])


def content(table):
    table = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
    return table.encode() if isinstance(table, str) else table


def declarations(flags):
    parser = ArgumentParser()
    add_table_options(parser)
    paths = {"tables": [Path("t.csv"), Path("other.csv")]}
    return declared_for(Path("t.csv"), vars(parser.parse_args(shlex.split(flags))) | paths)


@naming_flags()
def single(table, flags=""):
    return read_ratings(content(table), name="t.csv", declared=declarations(flags), single=True)


@naming_flags()
def means(table, flags="", **options):
    return read_data_set(content(table), name="t.csv", declared=declarations(flags), **options)


def assert_is_grid(table, flags=""):
    rows = single(table, flags).rows
    np.testing.assert_array_equal(rows.pivot(index="image", columns="rater", values="rating"), GRID)
    np.testing.assert_allclose(means(table, flags).values[:, 0], GRID.mean(axis="columns"))


def with_sloppy(column, good, bad):
    return pd.concat([LONG.assign(**{column: good}), SLOPPY.assign(**{column: bad})])


def last_row(label, values):
    return f"{label},{','.join(map(str, values))}\n"


def qualtrics(columns, header_rows=2):
    answers = pd.concat([GRID.T, GRID.T[:2] * 0 + 7]).set_axis(columns, axis="columns")
    record = {"StartDate": "2026-03-01", "Status": [0] * 5 + [1, 0], "Finished": [1] * 6 + [0]}
    table = answers.assign(**record, Progress=range(94, 101), ResponseId=[f"R_{n}" for n in range(7)])
    header, body = table.to_csv(index=False).split("\n", 1)
    extra = [
        "How?," * 20 + "Start Date,Response Type,Finished,Progress,Response ID",
        '"{""ImportId"":""a""}",' * 24,
    ]
    return "\n".join([header, *extra[:header_rows], body])


JSPSYCH = pd.DataFrame(
    {
        "rt": 900 + LONG.index,
        "stimulus": LONG["image"],
        "response": LONG["rating"],
        "trial_type": "image-slider-response",
        "trial_index": LONG.index,
        "subject_id": LONG["rater"],
    }
)
OTHER_SCREENS = "850,<p>Press Start</p>,0,html-button-response,0,p1\n,+,null,html-keyboard-response,1,p1\n"
PSYCHOPY = pd.DataFrame(
    {
        "imageFile": "stim/" + LONG["image"],
        "width": LONG["image"].str[3:5].astype(int) * 7,
        "trials.thisRepN": 0,
        "trials.thisN": LONG.index // 5,
        "slider.response": LONG["rating"] * 1.0,
        "slider.rt": RNG.random(100),
        "participant": LONG["rater"],
        "frameRate": 59.9,
    }
)
PRACTICE_LOOP = PSYCHOPY[:3].rename(columns={"trials.thisN": "warmup.thisN"})
LABELS = {1: "1 - Not at all", 2: "A little (2)", 6: "6 = Very", 7: "Extremely\n7"}

ORDINARY = {
    "Windows-1252": LONG.assign(comment="schön").to_csv(index=False).encode("cp1252"),
    "Unicode Text": LONG.to_csv(index=False, sep="\t").encode("utf-16"),
    "a column for each rater": GRID.rename(columns=lambda name: f"Rater {name[1]}").reset_index(),
    "a column for each image": GRID.T.reset_index(),
    "raters as row names": GRID.T.to_csv(index_label=""),
    "labelled answers": LONG.assign(rating=LONG["rating"].replace(LABELS)),
    "a stray cell": LONG.to_csv(index=False).replace("\n", ",,\n").replace("p2,4,,", "p2,4,,check"),
    "pandas' index": LONG.to_csv(),
    "R's write.table": LONG.set_axis(LONG.index + 1).to_csv(sep="\t", index_label=False),
    "file names under any header": LONG.rename(columns={"image": "Bild", "rating": "Urteil"}),
    "a rater's age": LONG.rename(columns={"rating": "beauty"}).assign(age=[20, 31, 44, 25, 38] * 20),
    "Prolific": with_sloppy("Status", "APPROVED", "REJECTED"),
    "Qualtrics": qualtrics([f"{number:02}_Q1" for number in range(20)]),
    "Qualtrics' workbook headers": qualtrics(IMAGES, header_rows=1),
    "jsPsych": JSPSYCH.to_csv(index=False) + OTHER_SCREENS,
    "jsPsych, trimmed": JSPSYCH[["stimulus", "subject_id", "response"]].to_csv(index=False)
    + "<p>Go</p>,p1,0",
    "Prolific's status in Qualtrics": with_sloppy("Status", "APPROVED", "RETURNED").assign(
        StartDate=1, EndDate=2
    ),
    "a column for each rater, by attribute": GRID.assign(attribute="calm")
    .reset_index()
    .rename(columns=lambda name: name.replace("p", "judge")),
    "jsPsych's HTML": JSPSYCH.assign(stimulus='<img src="' + LONG["image"] + '"><p>How calm?</p>'),
    "jsPsych's surveys": JSPSYCH.assign(response='{"calm":' + LONG["rating"].astype(str) + "}"),
    "PsychoPy": PSYCHOPY.to_csv(index=False).replace("\n", ",\n") + ",,,,,,p1,59.9,\n",
    "notes on a second sheet": workbook(Notes=[["Read me"]], Data=[list(LONG), *LONG.to_numpy().tolist()]),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_files_need_no_declaration(kind):
    assert_is_grid(ORDINARY[kind])


AMBIGUOUS = {
    "code": (
        pd.concat([LONG, SLOPPY[:2].assign(rating=-77)]),
        "line 102: rating is -77",
        "--no-answer=-99,-77",
    ),
    "word": (pd.concat([LONG, SLOPPY[:1].assign(rating="skip")]), "not a number", "--no-answer skip"),
    "no opinion": (
        pd.concat([LONG, SLOPPY[:1].assign(rating="8 - Cannot tell")]),
        "not a number",
        "--drop-lines 102",
    ),
    "total": (LONG.to_csv(index=False) + f"Gesamt,alle,{GRID.sum(axis=None)}", "sums", "--drop-lines 102"),
    "a rater who is the mean": (
        pd.concat([LONG, GRID.mean(axis="columns").reset_index(name="rating").assign(rater="avg")]),
        "“avg” looks like a summary",
        "--drop-lines 102-121",
    ),
    "a column of means": (
        GRID.T.assign(**{"all.jpg": GRID.mean()}).reset_index(),
        "“all.jpg” looks like a summary",
        "--ignore all.jpg",
    ),
    "age among images": (
        GRID.T.assign(age=[20, 31, 44, 25, 38]).reset_index(),
        "not named like",
        "--ignore age",
    ),
    "sheets": (
        workbook(Final=[list(LONG), *LONG.to_numpy().tolist()], Pilot=[list(LONG), ["a", "b", 1]]),
        "sheets “Final” and “Pilot”",
        "--sheet Final",
    ),
    "counts": (LONG.assign(count=LONG.index % 3), "seems to hold counts", "--ignore count"),
    "no image column": (
        LONG.assign(image=LONG["image"].str[:5]).rename(columns={"image": "Bild"}),
        "several rows for each rater",
        "--column Bild=image",
    ),
    "numbered raters": (
        LONG.assign(rater=LONG.index % 5).rename(columns={"rater": "VP", "rating": "Urteil"}),
        "“VP” looks like row numbers or ids",
        "--column VP=rater",
    ),
    "words": (
        LONG.assign(rating=LONG["rating"].replace({4: "Neither"})),
        "“Neither”, which is not a number",
        "--answer neither=4",
    ),
    "a practice loop": (
        pd.concat([PSYCHOPY, PRACTICE_LOOP]),
        "more than one loop",
        "--drop-rows trials.thisN=",
    ),
    "two kinds of screen": (
        JSPSYCH.to_csv(index=False) + "9,pic00.jpg,0,image-button-response,0,p1\n",
        "answers from the screens",
        "--keep-rows trial_type=image-slider-response",
    ),
    **{
        column: (with_sloppy(column, good, bad), "which rows count", f"--keep-rows {column}={good}")
        for column, good, bad in [
            ("Status", "genehmigt", "abgelehnt"),
            ("AssignmentStatus", "Approved", "Rejected"),
            ("excluded", 0, 1),
            ("attention_check", "TRUE", "FALSE"),
            ("task", "test", "practice"),
        ]
    },
}


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_ambiguous_files_are_refused_until_declared(kind):
    table, cause, flags = AMBIGUOUS[kind]
    for reader in (single, means):
        with pytest.raises(InputError, match=rf"{cause}.*\(--"):
            reader(table)
    assert_is_grid(table, flags)


def test_named_raters_take_a_declared_layout_and_stay_out_of_the_account():
    table = GRID.set_axis(["Ann", "Bob", "Cyd", "Dee", "Eve"], axis="columns").reset_index()
    with pytest.raises(InputError, match="--layout raters"):
        single(table)
    assert_is_grid(table, "--layout raters")
    assert not re.search(b"Ann|Eve", means(table, "--layout raters --ignore Eve").to_bytes())


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (MEANS.to_csv() + last_row("Average", MEANS.mean()) + last_row("StDev", MEANS.std()), "22-23"),
        (MEANS.to_csv() + last_row("平均", MEANS.mean().round(1)), "22"),
        (MEANS.to_csv() + last_row("Écart-type", MEANS.std().round(2)), "22"),
        (MEANS.to_csv() + last_row("", MEANS.median().round(2)), "22"),
        (MEANS.to_csv() + last_row("pic99.jpg", MEANS.mean().round(2)), "22"),
        (MEANS.to_csv().replace("\n", "\n" + last_row("Suma", MEANS.sum().round(2)), 1), "2"),
        (MEANS.to_csv().replace("pic10", last_row("Teil", MEANS[:10].sum().round(2)) + "pic10"), "12"),
    ],
    ids=range(7),
)
def test_summary_rows_are_known_by_their_arithmetic(text, lines):
    with pytest.raises(InputError, match=rf"summary.*\(--drop-lines {lines}\)"):
        means(text)
    np.testing.assert_array_equal(means(text, f"--drop-lines {lines}").values, MEANS)


def test_a_row_that_only_looks_like_a_summary_can_be_kept():
    text = MEANS.to_csv() + last_row("composite", MEANS.mean().round(2))
    assert len(means(text, "--keep-lines 22").images) == 21


def test_a_code_on_one_attribute_is_an_answer_on_the_slider_beside_it():
    slider = LONG.assign(attribute="depth", rating=LONG.index)
    table = pd.concat(
        [LONG.assign(attribute="beauty"), slider, SLOPPY[:1].assign(attribute="beauty", rating=99)]
    )
    with pytest.raises(InputError, match="--no-answer beauty=99"):
        means(table)
    with pytest.raises(InputError, match="could be an answer on “depth”"):
        means(table, "--no-answer 99")
    read = means(table, "--no-answer beauty=99").frame()
    assert (read["beauty"].iloc[0], read["depth"].iloc[-1]) == (GRID.iloc[0].mean(), 97)


def test_a_declared_scale_admits_a_far_value_and_holds_every_single_rating():
    table = pd.concat([LONG, SLOPPY[:1].assign(rating=99)])
    (attribute,) = means(table, "--scale 0..100").attributes
    assert (attribute.low, attribute.high, attribute.declared) == (0, 100, True)
    with pytest.raises(InputError, match="line 102: rating is 99, outside its range of -3 to 50"):
        means(table, "--scale=-3..50")


def test_honest_rows_are_not_taken_for_summaries():
    rng = np.random.default_rng(0)
    for rows in (3, 6, 12, 40):
        for columns in (1, 2, 4):
            for decimals in (0, 1, 2):
                values = rng.normal(4, 1, (rows, columns)).round(decimals)
                assert find_summaries(values, list(map(str, range(rows)))) == {}
    middling = np.vstack([rng.normal(4, 1, (200, 25)).round(), np.full(25, 4.0)])
    assert find_summaries(middling, [f"p{number}" for number in range(201)]) == {}


@pytest.mark.parametrize("headers", [["PA", "NA", "calm"], ["1", "2", "3"]])
def test_a_header_may_be_na_or_a_number(headers):
    np.testing.assert_array_equal(means(MEANS.set_axis(headers, axis="columns").to_csv()).values, MEANS)


@pytest.mark.parametrize("corner", ["", "Unnamed: 0", False])
def test_row_names_name_the_images(corner):
    assert means(MEANS.to_csv(index_label=corner)).images == tuple(IMAGES)


@pytest.mark.parametrize("ids", [range(101, 121), RNG.permutation(20) + 1, RNG.permutation(20) * 37 + 900])
def test_a_column_of_ids_is_no_attribute(ids):
    assert len(means(MEANS.set_axis(ids).to_csv(index_label="Face")).images) == 20
    text = MEANS.set_axis(ids).to_csv(index_label="Bild")
    with pytest.raises(InputError, match="--column Bild=image"):
        means(text)
    assert means(text, "--column Bild=image").images == tuple(map(str, ids))
    assert means(text, "--column Bild=ratings").values.shape == (20, 4)


def test_numbered_rows_must_be_explained_before_tables_are_joined():
    text = MEANS.set_axis(range(1, 21)).to_csv(index_label="Bild")
    assert means(text).values.shape == (20, 3)
    with pytest.raises(InputError, match=r"--column t\.csv:Bild=image"):
        means(text, joined=True)
    assert means(text, "--column t.csv:Bild=image --sheet other.csv:Final", joined=True).images[0] == "1"


def test_the_account_tells_what_was_used_and_left_out():
    account = single(ORDINARY["Qualtrics"].encode("cp1252"), "--drop-lines 4").account
    kept = account.kept()
    assert (kept["program"], kept["layout"], kept["rows"]) == ("Qualtrics", "images", 4)
    assert [tuple(each.values()) for each in kept["rows_left_out"]] == [
        ("header", 2, "2-3"),
        ("declared by line", 1, "4"),
        ("preview", 1, "9"),
        ("unfinished", 1, "10"),
    ]
    assert {"why": "Qualtrics’s own record", "columns": ["StartDate", "Finished", "Progress"]} in kept[
        "columns_left_out"
    ]
    assert (account.last_rows[-1].left_out, "R_" in str(kept)) == ("unfinished", False)


def test_a_data_set_from_before_accounts_opens():
    stored = b'{"name":"t","images":["a"],"values":[[1.0]],"simulated":false,"notes":[],"attributes":'
    stored += b'[{"name":"x","low":1.0,"high":1.0,"declared":false,"rated":1}]}'
    assert AttributeTable.from_bytes(stored).account is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a," * 16_000 + "b\n" + "1," * 16_000 + "2", "16,001 columns, and the limit is 10,000"),
        (",".join(f"a{n}" for n in range(9000)) + "\n1" * 9000, "most of its rows are far shorter"),
        ("image,attribute,rating\n" + "".join(f"p,a{n},1\n" for n in range(2001)), "limit is 2,000"),
    ],
    ids=range(3),
)
def test_a_small_file_cannot_become_a_huge_table(text, cause):
    with pytest.raises(InputError, match=cause):
        means(text)
