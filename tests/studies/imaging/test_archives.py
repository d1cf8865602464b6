import random
import struct
import tracemalloc
import unicodedata
import zipfile
from io import BytesIO

import pytest

from cogsite.errors import InputError
from studies.stimuli.imaging import limits
from studies.stimuli.imaging.archives import unpack
from tests.studies.imaging.samples import mutated

WINDOWS, MACOS = 0, 3
# Offsets in a record of the zip's central directory.
FLAGS, METHOD, CHECKSUM, UNPACKED_SIZE = 8, 10, 16, 24


def zipped(names, system=MACOS, content=b"pixels"):
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            member = zipfile.ZipInfo(name)
            member.create_system = system
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def zipped_without_utf8_flag(raw_name, system):
    placeholder = "x" * len(raw_name)
    return zipped([placeholder], system).replace(placeholder.encode(), raw_name)


def with_first_record(data, offset, value):
    start = data.index(b"PK\1\2") + offset
    return data[:start] + value + data[start + len(value) :]


def entries(data):
    return unpack("photos.ZIP", BytesIO(data))


def paths(data):
    return [str(entry.path) for entry in entries(data)]


def test_plain_file_yields_itself_from_its_start():
    file = BytesIO(b"pixels")
    file.read(2)
    [entry] = unpack(unicodedata.normalize("NFD", "café.jpg"), file)
    assert (str(entry.path), entry.read()) == ("café.jpg", b"pixels")


def test_spreadsheet_is_a_plain_file():
    data = zipped(["[Content_Types].xml", "xl/workbook.xml"])
    assert [entry.read() for entry in unpack("sets.xlsx", BytesIO(data))] == [data]


def test_members_come_in_natural_order():
    ordered = ["1.jpg", "a.jpg", "B.jpg", "set2/9.jpg", "set2/010.jpg", "set2/11.jpg", "set10/1.jpg"]
    assert paths(zipped(reversed(ordered))) == ordered


def test_macos_clutter_is_skipped():
    clutter = ["cats/", "cats/.DS_Store", "cats/._a.jpg", "cats/Icon\r", "__MACOSX/cats/._a.jpg"]
    assert paths(zipped([*clutter, "cats/a.jpg"])) == ["cats/a.jpg"]


def test_windows_clutter_is_skipped_and_backslashes_are_folders():
    names = ["cats\\", "cats\\Thumbs.db", "cats\\Desktop.ini", "cats\\a.jpg"]
    assert paths(zipped(names, WINDOWS)) == ["cats/a.jpg"]


@pytest.mark.parametrize(
    "data",
    [
        zipped_without_utf8_flag(unicodedata.normalize("NFD", "Föhn/café.jpg").encode(), MACOS),
        zipped_without_utf8_flag("Föhn\\café.jpg".encode("cp437"), WINDOWS),
        zipped(["Föhn/café.jpg"], MACOS),
        zipped(["Föhn/café.jpg"], WINDOWS),
    ],
    ids=["macos", "windows", "macos flagged", "windows flagged"],
)
def test_accented_names_read_the_same_from_every_system(data):
    assert [(str(entry.path), entry.read()) for entry in entries(data)] == [("Föhn/café.jpg", b"pixels")]


@pytest.mark.parametrize("name", ["/cats/a.jpg", "./cats//a.jpg", "../../cats/a.jpg", "C:\\cats\\a.jpg"])
def test_paths_are_relative(name):
    assert paths(zipped([name])) == ["cats/a.jpg"]


def test_members_of_the_same_name_are_both_kept():
    data = zipped(["a.jpg"])
    file = BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("a.jpg", b"others")
    assert [entry.read() for entry in entries(file.getvalue())] == [b"pixels", b"others"]


PAIR = zipped(["a.jpg", "b.jpg"])
BAD_FIRST_MEMBER = {
    "password": with_first_record(PAIR, FLAGS, b"\1\0"),
    "Deflate64": with_first_record(PAIR, METHOD, b"\x09\0"),
    "compression method": with_first_record(PAIR, METHOD, b"\x0e\0"),
    "damaged": with_first_record(PAIR, CHECKSUM, bytes(4)),
    "over the limit": with_first_record(PAIR, UNPACKED_SIZE, struct.pack("<I", limits.MAX_IMAGE_BYTES + 1)),
    "zip inside a zip": zipped(["a.zip", "b.jpg"]),
}


@pytest.mark.parametrize("reason", BAD_FIRST_MEMBER)
def test_bad_member_gives_its_reason_and_the_rest_are_kept(reason):
    bad, good = entries(BAD_FIRST_MEMBER[reason])
    with pytest.raises(InputError, match=reason):
        bad.read()
    assert good.read() == b"pixels"


def test_member_that_understates_its_size_is_not_inflated():
    data = zipped(["a.jpg"], content=bytes(20_000_000))
    [entry] = entries(with_first_record(data, UNPACKED_SIZE, struct.pack("<I", 100)))
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        entry.read()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 1_000_000


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not a zip"),
        (PAIR[:-30], "cut short"),
        (zipped([]), "no files"),
        (zipped([".DS_Store"]), "no files"),
    ],
    ids=["empty", "truncated", "no members", "only clutter"],
)
def test_unusable_zip_is_refused_at_once(data, reason):
    with pytest.raises(InputError, match=reason):
        entries(data)


@pytest.mark.parametrize(
    ("limit", "needed"), [("MAX_ZIP_BYTES", len(PAIR)), ("MAX_ZIP_FILES", 2), ("MAX_UNZIPPED_BYTES", 12)]
)
def test_zip_is_taken_at_a_limit_and_refused_past_it(limit, needed, monkeypatch):
    monkeypatch.setattr(limits, limit, needed)
    assert paths(PAIR) == ["a.jpg", "b.jpg"]
    monkeypatch.setattr(limits, limit, needed - 1)
    with pytest.raises(InputError, match="the limit"):
        entries(PAIR)


def test_huge_directory_is_refused_before_it_is_parsed(monkeypatch):
    data = PAIR[:-14] + struct.pack("<HH", 60_000, 60_000) + PAIR[-10:]
    monkeypatch.setattr(zipfile, "ZipFile", lambda file: pytest.fail("parsed the directory"))
    with pytest.raises(InputError, match="10,000 files"):
        entries(data)


def test_plain_file_over_the_limit_is_refused_on_reading(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IMAGE_BYTES", 5)
    [entry] = unpack("a.jpg", BytesIO(b"pixels"))
    with pytest.raises(InputError, match="over the limit"):
        entry.read()


def test_mutated_zip_gives_the_true_bytes_or_is_refused():
    generator = random.Random(1)
    data = zipped(["a.jpg", "é/b.jpg"])
    outcomes = set()
    for _ in range(3000):
        try:
            outcomes.update(entry.read() for entry in entries(mutated(data, generator)))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {b"pixels", "refused"}
