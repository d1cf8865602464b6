import io

import pytest
from django.core.management import call_command

from analysis.management.commands.analyse import Command
from analysis.rankings.analyse import analyse_rankings
from cogsite.errors import InputError

TABLE = b"participant,first,second\n1,a,b\n2,b,a\n3,a,b\n"


def analyse(source, out, *options):
    notes = io.StringIO()
    call_command(
        Command(), "rankings", str(source), "--out", str(out), *options, stdout=io.StringIO(), stderr=notes
    )
    return notes.getvalue()


def test_writes_what_the_admin_gets_and_clears_only_its_own_earlier_files(tmp_path):
    source, out = tmp_path / "responses.csv", tmp_path / "new" / "results"
    source.write_bytes(TABLE)
    notes = analyse(source, out, "--title", "Pilot", "--rank-labels", "easiest", "hardest")
    expected = analyse_rankings(TABLE, name=source.name, title="Pilot", rank_labels=("easiest", "hardest"))
    assert {path.name: path.read_bytes() for path in out.iterdir()} == expected
    assert "only 3 participants" in notes

    (out / "mine.svg").touch()
    source.write_bytes(b"first,second\na,b\n")
    assert "always came ahead" in analyse(source, out)
    assert {path.name for path in out.glob("*.svg")} == {"mine.svg", "ratios.svg", "pairwise.svg"}


def test_names_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv"):
        analyse(tmp_path / "absent.csv", tmp_path)


def test_never_overwrites_its_input(tmp_path):
    source = tmp_path / "pairwise.csv"
    source.write_bytes(TABLE)
    with pytest.raises(InputError, match="would overwrite"):
        analyse(source, tmp_path)
    assert source.read_bytes() == TABLE


def test_guards_every_input_of_an_analysis_with_several(tmp_path):
    model = tmp_path / "summary.json"
    options = {"analyse": lambda _: {model.name: b"{}"}, "out": tmp_path}
    for inputs in ({"tables": [tmp_path / "a.csv", model]}, {"model": model}):
        with pytest.raises(InputError, match="would overwrite"):
            Command().handle(**options, **inputs)
