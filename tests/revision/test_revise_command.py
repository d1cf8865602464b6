import json

import pytest
from PIL import Image

from cogsite.errors import InputError
from revision import maps
from tests.support.builders import photograph, picture


def test_a_bad_file_is_named_and_the_rest_of_its_batch_revised(command, tmp_path):
    (tmp_path / "bad.jpg").write_text("not an image")
    paths, out = [photograph(0), tmp_path / "bad.jpg", photograph(1), photograph(2)], tmp_path / "out"
    with pytest.raises(InputError, match="1 could not be revised"):
        command(*paths, "--out", out, "--variants", "cog_plus", "--batch-size", "3")
    report = json.loads((out / "report.json").read_text())
    assert list(report["failed"]) == [str(paths.pop(1))]
    assert list(report["photographs"]) == [path.stem for path in paths]
    for path in paths:
        assert {file.name for file in (out / path.stem).iterdir()} == {"original.png", "cog_plus.png"}
        assert Image.open(out / path.stem / "cog_plus.png").size == Image.open(path).size


def test_flags_are_printed_and_reported_and_maps_drawn_on_request(command, tmp_path):
    printed = command(photograph(0), "--out", tmp_path, "--strength", "0.01", "--maps")
    assert "cog_minus barely differs" in printed
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["flagged"] == ["chelsea"]
    assert report["photographs"]["chelsea"]["cog_plus"]["flags"]
    assert all((tmp_path / "chelsea" / f"cog_plus-{name}.png").exists() for name in maps.NAMES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "paper"], "HED edges are missing"),
        (["--variants", "original"], "at least one condition"),
        (["--hue-range", "2"], "hue_range must be"),
        (["--batch-size", "0"], "at least 1"),
    ],
)
def test_what_cannot_be_done_stops_before_anything_is_written(command, tmp_path, settings, options, message):
    settings.COGSITE_WEIGHTS = str(tmp_path)
    with pytest.raises(InputError, match=message):
        command(photograph(0), "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


def test_it_overwrites_neither_a_namesake_nor_its_input(command, tmp_path):
    (tmp_path / "original").mkdir()
    paths = [tmp_path / "original" / "original.png", tmp_path / "original.jpg"]
    for path in paths:
        path.write_bytes(picture())
    with pytest.raises(InputError, match="share a folder"):
        command(*paths, "--out", tmp_path / "out")
    with pytest.raises(InputError, match="overwrite"):
        command(paths[0], "--out", tmp_path)
