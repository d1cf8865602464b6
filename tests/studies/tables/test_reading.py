import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogsite.common.formula_escaping import guard_cell, unguard_cell
from cogsite.errors import InputError
from studies.tables import Role, Wanted, reading, sheets

CLEAN = "set,file name\n001,café.jpg\nNA,None\n"
ROWS = [["001", "café.jpg"], ["NA", "None"]]


def read(data, required=("set", "file_name"), optional=()):
    data = data.encode() if isinstance(data, str) else data
    roles = [Role(name, required=name in required) for name in (*required, *optional)]
    return reading.read(data, name="sets.csv", wanted=Wanted(roles)).by_role()


def workbook(**pages):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in pages.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("set,file name", " SET ,File  Name"),
        CLEAN.replace("file name", "FileName"),
        "sep=|\r\n" + CLEAN.replace(",", "|"),
        "My sets, second try\n\n" + CLEAN.replace(",", ";"),
        '"set";"file name"\n"001";"café.jpg"\n"NA";"None"',
        CLEAN.replace("NA,", "\ufeffSet,File name\nNA,"),
    ],
)
def test_reads_every_spelling_of_the_same_table(text):
    table = read(text)
    assert list(table.columns) == ["set", "file_name"]
    assert table.to_numpy().tolist() == ROWS


def test_index_is_the_line_in_the_file():
    table = read('Title\n\nset,file name\na,"two\nlines"\n\nb\n')
    assert table["file_name"].to_dict() == {4: "two\nlines", 7: ""}


def test_a_no_break_space_does_not_split_a_set():
    assert read("set,file name\nset 1,a\nset\xa01,b")["set"].tolist() == ["set 1", "set 1"]


def test_finds_optional_columns_however_their_words_are_joined():
    table = read("set,file name,Trial-Kind,shown.1\n", optional=["trial_kind", "shown_1"])
    assert list(table.columns) == ["set", "file_name", "trial_kind", "shown_1"]


def test_header_alone_gives_no_rows():
    assert read("set,file name\n").shape == (0, 2)


def test_keeps_only_the_columns_asked_for():
    table = read("note,set,note,file name,condition\n1,2,3,4,5\n", optional=["condition", "absent"])
    assert table.to_dict("records") == [{"set": "2", "file_name": "4", "condition": "5"}]


def test_reads_the_sheet_that_holds_the_table():
    data = workbook(Notes=[["Read me"]], Sets=[["Title"], [], ["Set", "File name"], [7.0, "001"], [2.5]])
    assert read(data).to_dict("index") == {
        4: {"set": "7", "file_name": "001"},
        5: {"set": "2.5", "file_name": ""},
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (CLEAN.encode("utf-16-le"), "not text in UTF-8, UTF-16 or Windows-1252.*CSV UTF-8"),
        (b"$FL2@(#) SPSS DATA FILE", "an SPSS file"),
        (b"set,picture\n1,a\n", "no column named “file_name”.*“picture”"),
        (b"set,file name,Set\n1,a,2\n", "more than one column named “set”"),
        (b"set,file name\n1,a\n2,b,c\n", "line 3: this row has more cells"),
        (b'set,file name\n1,"a\n2,b\n', "line 2: a quotation mark"),
        (b"\xd0\xcf\x11\xe0rest", "old .xls"),
        (b"PK\x03\x04rest", "damaged"),
        (workbook(A=[["set", "file name"]], B=[["set", "file name"]]), "sheets “A” and “B”"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_the_cause(data, message):
    with pytest.raises(InputError, match=f"sets.csv.*{message}"):
        read(data)


def test_size_limit_covers_text_and_unpacked_workbooks(monkeypatch):
    packed = workbook(A=[["set", "file name"], *[["a", "b"]] * 2000])
    monkeypatch.setattr(sheets, "MAX_TABLE_BYTES", len(packed) + 1)
    for data in (packed, CLEAN * len(packed)):
        with pytest.raises(InputError, match="limit for a table"):
            read(data)


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\ta", "\ra", "-1+1", "-", "'=a"])
def test_guards_formulas(text):
    assert guard_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "a=b", "-1", "+2.5", "-1e-05", "'tis"])
def test_leaves_other_cells_alone(text):
    assert guard_cell(text) == text


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(alphabet="'=+-@\t\r\n1.a,;\" ", max_size=6))
def test_guarded_text_comes_back(text):
    assert unguard_cell(guard_cell(text)) == text
    buffer = io.StringIO()
    csv.writer(buffer).writerows([["set", "file name"], ["a", guard_cell(text.strip())]])
    assert read(buffer.getvalue())["file_name"].tolist() == [text.strip()]


@pytest.mark.parametrize("opening", ["", "sep=,\n"])
@pytest.mark.parametrize(("optional", "columns"), [(["set"], ["set"]), (["absent"], []), ((), [])])
def test_no_column_has_to_be_required(opening, optional, columns):
    table = read(opening + CLEAN, required=[], optional=optional)
    assert table.shape == (len(ROWS), len(columns))
    assert list(table.columns) == columns


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.text(st.characters(min_codepoint=1, codec="utf-8"), min_size=1), st.sampled_from(["", "a,b\n" * 200])
)
def test_utf8_is_never_taken_for_another_encoding(text, before):
    assert sheets._text((before + text).encode(), "t.csv")[0].encoding == "UTF-8"


@pytest.mark.parametrize("name", ["é", "Ä", "schön", "€5", "“x”", "±µ°", "Žižek", "œuf", "ñ" * 40])
@pytest.mark.parametrize("rows_before", [0, 500])
def test_one_accent_is_enough_for_windows_1252(name, rows_before):
    text = "set,file name\n" + "1,a\n" * rows_before + f"2,{name}"
    assert read(text.encode("cp1252"))["file_name"].iloc[-1] == name
