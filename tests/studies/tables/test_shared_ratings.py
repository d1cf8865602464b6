"""The untidy tables of ratings in the shared data, with the values that are right for them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from analysis.ratings.stats.designs import select_ratings
from analysis.ratings.stats.estimates import estimate_ratings
from analysis.ratings.tables.reading import read_ratings
from cogsite.errors import InputError
from tests.studies.tables.test_ratings import declarations, means, single
from tests.support.shared_data import DATA, needs_data

pytestmark = needs_data


def file(name):
    return (DATA / "tables" / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "flags", "icc"),
    [
        ("code_slider_minus99.csv", "--no-answer=-99", 0.851),
        ("code_minus77.csv", "--no-answer=-77", 0.849),
        ("code_minus99.csv", "--no-answer=-99", 0.849),
        ("status_prolific.csv", "", 0.859),
        ("jspsych_buttons.csv", "", 0.859),
        ("cp1252_unused_column.csv", "", 0.859),
        ("unicode_text.txt", "", 0.859),
        ("wide_raters.csv", "", 0.859),
        ("labelled_ends.csv", "", 0.859),
        ("stray_cell.csv", "", 0.859),
    ],
)
def test_reliability(name, flags, icc):
    if flags:
        with pytest.raises(InputError, match=flags):
            single(file(name))
    ratings = select_ratings(read_ratings(file(name), name=name, declared=declarations(flags), single=True))
    found = estimate_ratings(ratings, target=0.8).statistics("rating")["icc_single"]
    assert (ratings.images, round(found, 3)) == (8, icc)


@pytest.mark.parametrize(
    ("name", "flags", "tidy"),
    [
        ("long_99_beside_slider.csv", "--no-answer beauty=99", "long_99_ref_blank.csv"),
        ("summary_rows.xlsx", "--drop-lines 42-43", "table.csv"),
        ("two_sheets.xlsx", "--sheet Final", "table.csv"),
        ("long_filename.csv", "", "long_ref.csv"),
        ("rownames_a.csv", "", "named_a.csv"),
        ("rownames_b.csv", "", "named_b.csv"),
    ],
)
def test_data_sets_equal_the_tidy_ones(name, flags, tidy):
    if flags:
        with pytest.raises(InputError, match=flags):
            means(file(name))
    pd.testing.assert_frame_equal(means(file(name), flags).frame(), means(file(tidy)).frame())


@pytest.mark.parametrize(
    ("name", "images", "attributes"),
    [
        ("long_bookkeeping.csv", 40, "beauty calm colour depth"),
        ("numbered_images.xlsx", 40, "beauty calm colour depth"),
        ("header_NA.csv", 40, "PA NA calm depth"),
        ("header_number.csv", 40, "x1 x2 x3 x4"),
        ("qualtrics.csv", 38, "Q1_1 Q1_2 Q1_3 Q1_4"),
    ],
)
def test_attributes(name, images, attributes):
    table = means(file(name)).frame()
    assert (len(table), list(table)) == (images, attributes.split())


def test_an_spss_file_is_named():
    with pytest.raises(InputError, match="an SPSS file"):
        single(file("ratings.sav"))


def test_the_command_takes_the_declaration(tmp_path):
    table, model = (str(DATA / "tables" / name) for name in ("long_99_beside_slider.csv", "model.txt"))
    flags = ["--model", model, "--no-answer", "beauty=99", "--out", str(tmp_path)]
    call_command("analyse", "sem", table, *flags, stdout=io.StringIO(), stderr=io.StringIO())
    loadings = json.loads((tmp_path / "summary.json").read_text())["loadings"]
    np.testing.assert_allclose(
        [each["std_all"] for each in loadings if each["rhs"] == "beauty"], [0.68], atol=0.005
    )
