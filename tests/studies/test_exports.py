import io
import re
import zipfile

import pytest
from django.core.management import call_command

from cogsite.errors import InputError
from studies.participation.rehearsal import start_simulation
from tests.support.builders import Visitor, admin_url, exported, make_sets, open_study, run_jobs


def test_the_command_and_the_admin_give_the_same_files(study, admin, tmp_path):
    Visitor(study).complete()
    call_command("export", study.slug, "--out", tmp_path, stdout=io.StringIO())
    archive = zipfile.ZipFile(io.BytesIO(admin.get(admin_url(study, "export", "all.zip")).getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        path.name: path.read_bytes() for path in tmp_path.iterdir()
    }
    streamed = admin.get(admin_url(study, "export", "responses.csv"))
    assert streamed.streaming
    assert streamed.getvalue() == (tmp_path / "responses.csv").read_bytes()


def test_an_unknown_study_lists_the_known_ones(study, tmp_path):
    with pytest.raises(InputError, match="pilot"):
        call_command("export", "nope", "--out", tmp_path)


def test_the_codebook_explains_every_column(study):
    Visitor(study).complete()
    explained = {(row["file"], row["column"]) for row in exported(study, "codebook.csv") if row["meaning"]}
    for name in ("responses.csv", "participants.csv"):
        assert {(name, column) for column in exported(study, name)[0]} <= explained


def test_only_those_who_finished_are_included(study):
    Visitor(study).complete()
    Visitor(study).enrol().answer(2, {"order": [0, 1, 2]})
    assert [row["included"] for row in exported(study, "responses.csv")] == ["true"] * 4 + ["false"]


def test_times_are_utc_with_the_participants_offset_apart(study):
    Visitor(study).enrol(utc_offset_minutes=-300)
    (row,) = exported(study, "participants.csv")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", row["enrolled_at"])
    assert row["utc_offset_minutes"] == "-300"


def test_ids_are_left_out_unless_asked_for(study):
    Visitor(study, participant="person-17").complete()
    assert "person-17" not in str(exported(study, "participants.csv") + exported(study, "responses.csv"))
    assert exported(study, "participants.csv", with_ids=True)[0]["platform_id"] == "person-17"


def test_excel_reads_chinese_and_takes_no_text_for_a_formula(project, admin):
    study = open_study(make_sets(project, 1, conditions=["=1+1", "清晰"]))
    Visitor(study).complete()
    data = admin.get(admin_url(study, "export", "responses.csv"), {"excel": ""}).getvalue()
    assert data.startswith(b"\xef\xbb\xbf")
    assert "清晰" in data.decode()
    assert b",=1+1" not in data
    assert b",'=1+1" in data


def test_simulated_participants_never_mix_with_real_ones(triples):
    study = open_study(triples, target=2)
    Visitor(study).complete()
    for _ in range(2):
        start_simulation(study=study, participants=5, by="")
        run_jobs()
    for name, each in (("responses.csv", 4), ("participants.csv", 1)):
        assert [row["participant_kind"] for row in exported(study, name)] == ["real"] * each
        assert [row["participant_kind"] for row in exported(study, name, simulated=True)] == [
            "simulated"
        ] * 5 * each
    assert set(study.blocks.last().slots.filter(pool="real").values_list("assigned", flat=True)) == {1}
    assert not Visitor(study).enrol().refused
