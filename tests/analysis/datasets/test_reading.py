import io
import json

import numpy as np
import openpyxl
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.reading import read_data_set
from cogsite.errors import InputError

CLEAN = "image,sharp,open_space\na,1.5,-2\nb,,3.25\nc,4,5\n"
VALUES = [[1.5, -2], [np.nan, 3.25], [4, 5]]


def read(text, **options):
    return read_data_set(text if isinstance(text, bytes) else text.encode(), name="t.csv", **options)


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["My study"],
        [],
        ["image", "sharp", "open space"],
        ["a", 1.5, -2],
        ["b", None, 3.25],
        ["c", 4, 5],
    ):
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "Ratings, wave two\nExported,2024\n,,\n" + CLEAN,
        CLEAN.replace("image,sharp,open_space", "Image ID, SHARP ,Open Space"),
        CLEAN.replace(",,", ",#N/A,").replace("-2", "\N{MINUS SIGN}2"),
        CLEAN.replace("image", "painting"),
        "image,rater,sharp,open_space\na,1,1,-2\na,2,2,NA\nb,1,,3.25\nc,1,4,5\n",
        "image,rater,attribute,rating\na,r,sharp,1\na,s,Sharp,2\na,r,open space,-2\nb,r,open space,3.25\n"
        "c,r,sharp,4\nc,r,open space,5\nc,s,open space,NA\n",
        workbook(),
    ],
    ids=range(12),
)
def test_files_as_people_save_them_give_the_same_data(text):
    data_set = read(text)
    assert data_set.images == ("a", "b", "c")
    assert [attribute.name.lower() for attribute in data_set.attributes] == ["sharp", "open_space"]
    np.testing.assert_array_equal(data_set.values, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image;a\nx;1,234\ny;2,345\n", "line 2: a is “1,234”.*Choose the decimal mark, or"),
        ("image;a\nx;1,5\ny;2,5\nz;1.250\n", "line 4: a is “1.250”.*comma"),
        ("image,a\nx,1\ny,2\nz,3 stars\n", "line 4: a is “3 stars”, which is not a number"),
        ("image,a\nx,1\ny,2\nz,inf\n", "line 4.*not a number"),
        ("image,a\nx,1\ny,2\nz,-99\n", "line 4: a is -99.*no answer"),
        ("image,a\nx,1\n,2\n", "line 3.*no image"),
        ("image,a\nx,1\ny,2\nMean,1.5\n", "line 4.*summary"),
        ("image,a b,A_B\nx,1,2\n", "more than one column"),
        ("1,2,3\n4,5,6\n", "no row of column names"),
        ("image,a\n", "no rows below it"),
        ("", "empty"),
        ("image,a,participant_kind\nx,1,real\ny,2,simulated\n", "mixes real"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(("decimal", "value"), [("comma", 1.234), ("point", 1234)])
def test_the_decimal_mark_can_be_stated(decimal, value):
    assert read("image;a\nx;1,234\n", decimal=decimal).values[0, 0] == value


def test_an_export_uses_included_main_trials_and_keeps_its_mark():
    data_set = read(
        "participant,participant_kind,included,trial,trial_kind,image,attribute,rating,response_ms\n"
        "p,simulated,true,1,practice,x,neat,7,900\np,simulated,true,2,main,x,neat,2,800\n"
        "q,simulated,false,2,main,x,neat,7,100\nr,simulated,true,2,main,x,neat,3,700\n"
    )
    assert (data_set.values.tolist(), data_set.simulated) == ([[2.5]], True)
    assert "1 not included and 1 practice" in data_set.notes[0]


def test_text_and_row_numbers_are_skipped_with_a_note():
    data_set = read("nr,kind,a\n" + "".join(f"{n + 1},photo,{n % 3}\n" for n in range(12)))
    assert ([attribute.name for attribute in data_set.attributes], data_set.images) == (["a"], ())
    assert "“nr” and “kind”" in data_set.notes[0]


def test_a_declared_range_is_enforced():
    assert read(CLEAN, ranges={"sharp": (1, 7)}).attributes[0].high == 7
    with pytest.raises(InputError, match="line 2: open_space is -2, outside its range of 1 to 7"):
        read(CLEAN, ranges={"open_space": (1, 7)})


def test_a_data_set_survives_storage_and_cannot_be_changed():
    means = {"neat": {"x": 0.1 + 0.2, "y": 5}, "sharp": {"y": 2}}
    made = AttributeTable.from_means("study", means, ranges={"neat": (0, 7)}, simulated=True)
    stored = AttributeTable.from_bytes(made.to_bytes())
    assert stored.preview() == made.preview() == json.loads(json.dumps(made.preview()))
    assert (stored.preview(1)["values"], stored.simulated) == ([[0.1 + 0.2, None]], True)
    with pytest.raises(ValueError, match="read-only"):
        stored.values[0, 0] = 1


def test_an_export_declares_its_scales_and_may_not_mix_them():
    text = "image,attribute,rating,scale_min,scale_max\nx,neat,2,1,7\ny,neat,3,1,7\n"
    (neat,) = read(text).attributes
    assert (neat.low, neat.high, neat.declared) == (1, 7, True)
    with pytest.raises(InputError, match=r"line 4.*second scale"):
        read(text + "z,neat,3,0,100\n")


def test_a_data_set_opens_as_release_0_2_stored_it():
    made = AttributeTable.from_means("study", {"neat": {"x": 0.1 + 0.2, "y": 5}, "sharp": {"y": 2}})
    earlier = json.dumps(made.preview() | {"values": [[0.1 + 0.2, None], [5, 2]]}).encode()
    stored = AttributeTable.from_bytes(earlier)
    assert (stored.preview(), stored.to_bytes()) == (made.preview(), earlier)
