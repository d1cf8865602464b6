import json
import shutil
import sys

import pandas as pd
import pytest
from django.core.management import call_command

from analysis.prediction.settings import PREDICTOR_FILE
from analysis.prediction.workspace import Workspace
from analysis.scoring.plugged_scores import plugged_measure
from analysis.scoring.plugins import Scorer, find_scorer
from analysis.scoring.sets import read_sets
from cogsite.errors import InputError
from revision import maps
from tests.analysis.scoring import lightness

pytestmark = pytest.mark.usefixtures("plugins")


def score(folder, *options):
    out = folder / "results"
    call_command("analyse", "revisions", folder, "--out", out, "--device", "cpu", *options)
    return out


def test_reports_the_papers_tables_for_a_plugged_in_scorer(revised):
    shutil.copy(revised / "a/original.png", revised / f"a/cog_plus-{next(iter(maps.NAMES))}.png")
    out = score(revised, "--scorer", "lightness")

    means, differences = pd.read_csv(out / "means.csv"), pd.read_csv(out / "differences.csv")
    assert list(means["condition"]) == ["original", "cog_plus", "cog_minus"]
    assert list(means["mean"]) == [105, 120, 96]
    assert list(means["share_positive"]) == [0.5, 0.75, 0.25]
    assert list(differences["difference"]) == [15, -9, 24]
    assert list(differences["share_improved"]) == [0.75, 0.25, 1]
    assert list(differences["ties"]) == [1, 0, 0]
    for table in out.glob("*.csv"):
        assert set(pd.read_csv(table)["value_kind"]) == {"model prediction"}
    assert {path.suffix for path in out.glob("differences_1.*")} == {".svg", ".png", ".pdf"}
    assert "predicted lightness" in (out / "improved_1.svg").read_text()
    page = (out / "report.html").read_text()
    assert "not human ratings" in page
    assert "greys 2.0" in page


def test_scores_with_a_trained_predictor_and_warns_of_its_own_photographs(
    tmp_path, predictor_file, lit_scenes, rated
):
    for picture in lit_scenes:
        path = tmp_path / "sets" / picture.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture.read())
    (tmp_path / "sets/100/control.png").write_bytes(rated[0][0].read())
    (tmp_path / PREDICTOR_FILE).write_bytes(predictor_file)
    out = score(tmp_path / "sets", "--predictor", tmp_path, "--threshold", "Light=100")

    summary = json.loads((out / "summary.json").read_text())
    (measure,) = summary["measures"]
    assert measure["differences"][0]["ci_low"] > 0
    assert {row["share_positive"] for row in measure["means"]} == {0}
    warnings = " ".join(summary["warnings"])
    assert "trained on the photographs of 1 set." in warnings
    assert "missing from 3 sets" in warnings


def test_caches_scores_until_the_scorers_version_changes(revised, tmp_path, monkeypatch):
    def score_with(version, value):
        scorer = Scorer("constant", "", lambda images: [value] * len(images), version=version)
        monkeypatch.setattr(lightness, "load", lambda device: scorer)
        workspace = Workspace(tmp_path / "features.sqlite3", "cpu")
        measure = plugged_measure(find_scorer("lightness"), read_sets(revised), workspace, lambda share: None)
        return set(measure.values)

    runs = [("1", 1), ("1", 2), ("2", 3), ("", 4), ("", 5)]
    assert [score_with(*run) for run in runs] == [{1}, {1}, {3}, {4}, {5}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Say what to score with"),
        ("--scorer nima", "no scorer named “nima”. Choose from “absent”"),
        ("--scorer resmem", "pip install resmem.*non-commercial"),
        ("--scorer short", "gave 7 scores for 8 images"),
        ("--scorer undefined", "gave nan for a/cog_minus.png"),
        ("--scorer bare", "must return a Scorer"),
        ("--scorer absent", "“absent” failed. AttributeError"),
        ("--predictor nowhere", "no predictor at nowhere"),
        ("--scorer lightness --reference plain", "No set has the condition “plain”"),
        ("--scorer lightness --threshold nima=5", "the scores are “lightness”"),
        ("--scorer lightness --threshold nan", "Write a threshold as"),
    ],
)
def test_names_what_is_wrong(revised, monkeypatch, options, message):
    monkeypatch.setitem(sys.modules, "resmem", None)
    with pytest.raises(InputError, match=message):
        score(revised, *options.split())
    assert not (revised / "results").exists()


def test_refuses_a_folder_without_sets_or_with_a_condition_twice(revised):
    with pytest.raises(InputError, match="holds no sets"):
        score(revised / "a", "--scorer", "lightness")
    shutil.copy(revised / "a/original.png", revised / "a/original.jpg")
    with pytest.raises(InputError, match="two images for the condition “original”"):
        score(revised, "--scorer", "lightness")
