import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from analysis.prediction.rating_table import read_rated_images
from analysis.prediction.settings import PIXEL_METHODS
from cogsite.errors import InputError
from studies.tables import Declarations

pytestmark = pytest.mark.usefixtures("installed")


@pytest.fixture
def folder(tmp_path, scenes, new_scenes, monkeypatch):
    for name, (pictures, _) in (("rated", scenes), ("new", new_scenes)):
        (tmp_path / name).mkdir()
        for picture in pictures:
            (tmp_path / name / picture.name).write_bytes(picture.read())
    ratings = scenes[1].assign(lit=np.where(scenes[1]["light"] > 4, "yes", "no"), theme=np.arange(40) // 4)
    ratings.to_csv(tmp_path / "rated" / "ratings.csv", index_label="file")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(arguments, out=None):
    out = out or io.StringIO()
    call_command("predictor", *arguments.split(), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def test_trains_on_a_table_and_prints_predictions(folder, new_scenes):
    run("train rated/ratings.csv --target light --target lit --group theme --out model")
    printed = run("apply model" + " new" * 5)
    assert printed.startswith("file,light,lit,light_low,light_high,")
    assert printed.count("\n") == 1 + 5 * 15
    table = pd.read_csv(io.StringIO(printed))[:15]
    truth = new_scenes[1]["light"].to_numpy()
    assert list(table["file"]) == [f"new/{name}" for name in new_scenes[1].index]
    assert np.corrcoef(table["light"], truth)[0, 1] > 0.9
    assert np.mean((table["lit"] > 0.5) == (truth > 4)) > 0.8
    held_out = pd.read_csv("model/held_out.csv").query("target == 'light'")
    assert (held_out.groupby(np.arange(40) // 4)["fold"].nunique() == 1).all()
    assert "Worst predicted" in (folder / "model" / "report.html").read_text()

    (folder / "new" / "broken.png").write_text("not an image")
    out = io.StringIO()
    with pytest.raises(InputError, match="2 files could not be read"):
        run("apply model missing.png new", out)
    assert out.getvalue().count("\n") == 1 + 15


def test_compares_all_methods_and_applies_supplied_features(folder, scenes, new_scenes):
    pd.concat([scenes[1], new_scenes[1]]).reset_index(names="file").to_csv("features.csv")
    (folder / "paths.csv").write_text("lhs,op,rhs,std_all\nliking,~,look,-0.6\nliking,~,weird,0.2\n")
    run(
        "train rated/ratings.csv --target light --method supplied --features features.csv --compare all "
        "--folds 2 --paths paths.csv --factor artistic=look --out model"
    )
    spearman = (
        pd.read_csv("model/performance.csv").query("statistic == 'spearman'").set_index("method")["value"]
    )
    assert list(spearman.index) == ["supplied", *PIXEL_METHODS]
    assert spearman["supplied"] > 0.95
    assert (
        json.loads((folder / "model" / "summary.json").read_text())["settings"]["weights"]["artistic"] == 0.6
    )
    tables = json.loads((folder / "model" / "summary.json").read_text())["tables"]
    assert [each["file"] for each in tables] == ["ratings.csv", "features.csv", "paths.csv"]
    assert tables[1]["columns_left_out"] == [{"why": "row numbers", "columns": ["column 1"]}]
    table = pd.read_csv(io.StringIO(run("apply model new --features features.csv")))
    assert np.corrcoef(table["light"], new_scenes[1]["light"])[0, 1] > 0.95
    with pytest.raises(InputError, match="--features"):
        run("apply model new")


def test_predicts_from_attributes_without_dividing_groups(folder):
    run("attributes rated/ratings.csv --target light --group theme --folds 2 --out report")
    assert pd.read_csv("report/held_out.csv")["group"].nunique() == 10
    assert "<strong>Observed only:</strong> warm." in (folder / "report" / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train rated/ratings.csv --target beauty --out o", "no column named “beauty”"),
        ("train rated/ratings.csv --target light --images new --out o", "line 2: there is no file"),
        ("train rated/ratings.csv --target light --compare best --out o", "no method “best”"),
        ("train rated/ratings.csv --target light --embedding new --out o", "must hold the files"),
        ("train rated/ratings.csv --target lit --positive maybe --out o", "classes of “lit”"),
        ("train rated/ratings.csv --target light --threshold high --out o", "--threshold"),
        ("train rated/ratings.csv --target light --threshold light=nan --out o", "Write a threshold as"),
        ("attributes rated/ratings.csv --target light --threshold inf --out o", "Write a threshold as"),
        ("apply rated new", "no predictor at"),
    ],
)
def test_names_the_cause(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        run(arguments)


def test_reads_a_table_as_a_spreadsheet_saves_it(folder):
    (folder / "rated" / "original.png").touch()
    text = "Ratings\r\nFile;Mean Beauty\r\nrated\\0.png;1,5\r\n;2\r\n"
    text += "rated/1.png;4\r\nrated/0.png;2,5\r\nnew/1000.png;7\r\n"
    images = read_rated_images(text.encode(), name="t", targets=["Mean Beauty"], folder=folder)
    assert images.ratings.to_dict() == {
        "Mean Beauty": {"rated/0.png": 2, "rated/1.png": 4, "new/1000.png": 7}
    }
    assert images.notes == ["Left out: 1 row with no file.", "4 rows were averaged into 3 images."]
    assert [pd.factorize(pd.Series(labels))[0].tolist() for labels in images.labellings] == [[0, 0, 1]]


def test_matches_names_to_files_and_takes_corrections(folder):
    def rated(text, **more):
        return read_rated_images(text.encode(), name="t", targets=["y"], folder=folder / "rated", **more)

    text = "filename,y\n0,1\n1.PNG,4\n0.png,2\nthird,7\nfourth,3"
    with pytest.raises(InputError, match="line 5: there is no file"):
        rated(text)
    images = rated(text, corrections={"third": "2.png", "fourth": ""})
    assert images.ratings["y"].to_dict() == {"0.png": 1.5, "1.png": 4, "2.png": 7}
    assert images.reading.account["rows_left_out"][0]["lines"] == "6"


@pytest.mark.parametrize(
    ("last", "message", "declared"),
    [
        ("0.png,-99,ok,a", "-99, far from", Declarations(no_answer={"": ("-99",)})),
        ("0.png,7,rejected,a", "which rows count", Declarations(drop_rows={"check": ("rejected",)})),
        ("0.png,7,ok,b", "averaged together", Declarations(keep_rows={"attribute": ("a",)})),
    ],
)
def test_refuses_a_row_that_would_spoil_a_mean_until_it_is_declared(folder, last, message, declared):
    rows = [f"{number}.png,{number % 7 + 1},ok,a" for number in range(30)]
    data = "\n".join(["file,y,check,attribute", *rows, last]).encode()
    options = {"name": "t", "targets": ["y"], "folder": folder / "rated"}
    with pytest.raises(InputError, match=message):
        read_rated_images(data, **options)
    assert read_rated_images(data, declared=declared, **options).ratings.loc["0.png", "y"] == 1


def test_finds_a_file_whose_accents_are_stored_apart(folder):
    (folder / "rated" / "0.png").rename(folder / "cafe\N{COMBINING ACUTE ACCENT}.png")
    images = read_rated_images("file,y\ncafé.png,1".encode(), name="t", targets=["y"], folder=folder)
    assert images.pictures[0].decode().size == (96, 72)
