"""Whole analyses, from data sets or command-line arguments to result files."""

import argparse
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.reading import read_data_set
from analysis.fusion.analyse import fuse
from analysis.fusion.command import add_parsers
from analysis.fusion.comparison import compare
from analysis.fusion.model_editing import PAPER_FACTORS, paper_template
from analysis.fusion.report.canvas import short_number
from analysis.fusion.report.cautions import cautions
from analysis.fusion.report.path_diagram import BOX_HEIGHT, BOX_WIDTH, lay_out
from analysis.fusion.report.summaries import summarise
from analysis.fusion.simulated import simulated_data_sets
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import parse_model
from analysis.fusion.steps import run_fusion
from cogsite.errors import InputError

DATA_SETS = simulated_data_sets()
SMALL_MODEL = "Artistic =~ Sharp + high_quality + attractive\nexciting ~ Artistic + strange"


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]))


def results_of(data_sets, model=None, **settings):
    return run_fusion(
        stack_data_sets(data_sets), model, Settings(imputations=5, **settings), 0, lambda *_: None
    )


def summary_of(data_sets, model=None, **settings):
    summary = summarise(results_of(data_sets, model, **settings), title="", warnings=[])
    return json.loads(json.dumps(summary, allow_nan=False))


def command(*arguments):
    parser = argparse.ArgumentParser()
    add_parsers(parser.add_subparsers())
    options = vars(parser.parse_args([*map(str, arguments), "--out", "unused"]))
    return options["analyse"](options)


@pytest.fixture(scope="module")
def fused():
    steps = []
    files = fuse(
        DATA_SETS, model=paper_template(), title="<b>Demo</b>", progress=lambda *step: steps.append(step)
    )
    assert steps == sorted(steps)
    assert steps[-1][0] == 1
    return files


@pytest.fixture
def folder(tmp_path):
    for name, data_set in zip("ab", DATA_SETS, strict=True):
        data_set.frame().iloc[:300].to_csv(tmp_path / f"{name}.csv", index_label="image")
    (tmp_path / "model.txt").write_text(SMALL_MODEL)
    return tmp_path


def test_the_summary_holds_what_pages_need(fused):
    summary = json.loads(fused["summary.json"])
    assert (summary["status"], summary["fit"]["verdict"], summary["factors"]) == ("ok", "good", PAPER_FACTORS)
    assert [path["std_all"] for path in summary["paths"]] == pytest.approx(
        [0.15, 0.25, 0.35, 0.4, 0.3, -0.15], abs=0.12
    )
    assert [question["factor"] for question in summary["survey"]["questions"]] == list(PAPER_FACTORS)[:-1]
    assert not (
        summary["unlinked"] or summary["disagreements"] or summary["dropped"] or summary["refit_offered"]
    )
    assert set(summary["files"]) == set(fused) - {"summary.json"}


def test_the_simulated_mark_is_on_every_table_and_figure(fused):
    for name, content in fused.items():
        if name.endswith(".csv") and len(rows := table(fused, name)):
            assert rows["simulated"].all(), name
        elif name.endswith(".svg"):
            assert b"SIMULATED DATA" in content, name
        elif name.endswith(".json"):
            assert json.loads(content)["simulated"], name
    assert b"Simulated data." in fused["report.html"]


def test_completed_tables_keep_observed_values_and_mark_the_rest(fused):
    observed = pd.concat(data_set.frame() for data_set in DATA_SETS)
    first, last = (table(fused, f"completed_{number}.csv").set_index("image") for number in ("01", "20"))
    assert first[observed.columns].where(observed.notna()).equals(observed.rename_axis("image"))
    marked = first["imputed"].str.get_dummies(" ").reindex(columns=observed.columns, fill_value=0)
    assert (marked.to_numpy() == observed.isna().to_numpy()).all()
    assert ((first != last)[observed.columns].to_numpy() == observed.isna().to_numpy()).all()
    assert read_data_set(fused["completed_01.csv"], name="again").simulated


def test_the_checks_favour_imputation_over_the_mean(fused):
    hidden = table(fused, "hidden_values.csv").iloc[0]
    assert hidden["rmse"] < 0.85 * hidden["rmse_of_mean"]
    assert 0.9 < hidden["coverage"] < 0.99
    routes = table(fused, "other_estimates.csv").set_index("rhs").query("op == '=~'")
    assert routes["mean imputation"]["sharp"] < routes["pooled"]["sharp"] - 0.1
    assert routes.loc["neat"].filter(like="alone").isna().tolist() == [True, False]
    assert table(fused, "correlations.csv")["never_together"].sum() == 16


def test_the_report_stands_alone_and_states_its_settings(fused):
    page, thinning = fused["report.html"].decode(), json.loads(fused["summary.json"])["thinning"]
    assert "imputed 20 times" in page
    assert f"every {thinning} iterations" in page
    assert "&lt;b&gt;Demo" in page
    assert page.count('src="') == page.count('src="data:image/svg') == 6


def test_a_mistyped_model_still_delivers_the_rest_with_the_same_imputations(fused):
    files = fuse(DATA_SETS, model="artistic =~ sharp + atractive", title="")
    summary = json.loads(files["summary.json"])
    assert (summary["status"], summary["fit"], summary["paths"]) == ("mistyped", None, [])
    assert summary["explanation"] in files["report.html"].decode()
    assert not {"path_diagram.svg", "parameters.csv", "fit.json"} & set(files)
    for name in ("completed_20.csv", "loadings.csv", "correlations.csv"):
        assert files[name] == fused[name]


def test_the_proposal_finds_the_factors_and_gives_a_reason_for_each_drop():
    noise = np.random.default_rng(0).standard_normal(len(DATA_SETS[0].values))
    noisy = AttributeTable.from_means("noisy", DATA_SETS[0].frame().assign(noise=noise))
    summary = summary_of([noisy, DATA_SETS[1]], factors=7, outcome="Interesting")
    assert sorted(map(sorted, summary["factors"].values())) == sorted(map(sorted, PAPER_FACTORS.values()))
    (outcome,) = {path["lhs"] for path in summary["paths"]}
    assert "interesting" in summary["factors"][outcome]
    assert [(row["attribute"], "below 0.40" in row["reason"]) for row in summary["dropped"]] == [
        ("noise", True)
    ]
    assert (summary["held_out_fit"]["n"], summary["fit"]["n"]) == (425, 1700)


def test_the_diagram_and_the_table_give_the_same_correlations(fused):
    rows = table(fused, "parameters.csv").query("op == '~~' and lhs != rhs")
    written = re.findall(r">([^<>]+)</text>", fused["path_diagram.svg"].decode())
    in_table = written[written.index("Correlations") : written.index("5")]
    drawn = [text for text in in_table if re.fullmatch(r"\W?\.\d\d", text)]
    assert len(drawn) == 15
    assert sorted(drawn) == sorted(map(short_number, rows["std_all"]))


def test_a_proposal_from_one_data_set_says_why_it_lacks_a_factor_that_all_the_images_give():
    page = fuse(DATA_SETS[:1], title="One")["report.html"].decode()
    assert "All the images give 4 factors, but the 675 that the model was proposed from gave 3." in page
    assert "Loadings here are those of the 675 images" in page
    assert "Fused" not in page
    as_advised = results_of(DATA_SETS[:1], factors=4)
    assert "natural_lighting" in as_advised.fitted.solution.model.attributes
    assert not any("All the images give" in caution for caution in cautions(as_advised))


def test_nothing_is_proposed_for_noise():
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((2000, 6)), columns=list("abcdef"))
    assert summary_of([AttributeTable.from_means("noise", noise)])["status"] == "no_proposal"


def test_poor_fit_is_called_poor_and_models_can_be_compared():
    names = "sharp + high_quality + attractive{}open_space + empty_space + neat"
    one, two = (summary_of(DATA_SETS, "F =~ " + names.format(joint)) for joint in (" + ", "\nG =~ "))
    comparison = compare(one, two)
    assert comparison["fit"][-1] == {"index": "verdict", "before": "poor", "after": "good"}
    assert (comparison["same_values"], comparison["added"]["factors"]) == (True, ["G"])
    assert len(one["loadings"]) == 6


def test_a_line_in_another_order_is_no_change_unless_another_attribute_sets_the_scale():
    before = summary_of(DATA_SETS[:1], SMALL_MODEL)
    for line, changed in (
        ("Artistic =~ Sharp + attractive + high_quality", False),
        ("Artistic =~ attractive + Sharp + high_quality", True),
    ):
        change = compare(before, summary_of(DATA_SETS[:1], f"{line}\nexciting~strange+Artistic"))
        assert len(change["added"]["model_lines"]) == len(change["removed"]["model_lines"]) == changed


def test_a_short_survey_fuses_back_in_and_the_change_is_shown(fused):
    before = json.loads(fused["summary.json"])
    asked = [question["attribute"] for question in before["survey"]["questions"]]
    rated = pd.concat(data_set.frame() for data_set in simulated_data_sets(1, (150, 150)))[asked]
    survey = AttributeTable.from_means("survey", rated.add_prefix("new_", axis="index"))
    change = compare(before, summary_of([*DATA_SETS, survey], before["model"]))
    assert (change["added"]["data_sets"], change["images"], change["same_values"]) == (
        ["survey"],
        [1700, 2000],
        False,
    )
    assert all(0 < abs(path["change"]) < 0.1 for path in change["paths"])


def test_a_scale_left_unreversed_shows_as_disagreement():
    frame = DATA_SETS[1].frame()
    wrong = AttributeTable.from_means("wrong", frame.assign(attractive=8 - frame["attractive"]))
    pairs = results_of([DATA_SETS[0], wrong], SMALL_MODEL).agreement.query("disagree")
    assert len(pairs)
    assert ((pairs["attribute"] == "attractive") | (pairs["other"] == "attractive")).all()


def test_a_copied_column_is_named():
    copied = AttributeTable.from_means("a", DATA_SETS[0].frame().eval("twin = 2 * sharp"))
    with pytest.raises(InputError, match="“sharp” and “twin”"):
        results_of([copied, replace(DATA_SETS[1], name="b")], SMALL_MODEL)


@pytest.mark.parametrize(
    "text",
    [
        "F =~ a + b\nG =~ c + d + b\nH =~ F + G\ne ~ H + f",
        "a ~ b + c\nb ~ a + d\ne ~~ f",
        "F =~ a + b + c\nd ~ a",
    ],
)
def test_nothing_overlaps_in_the_diagram(text):
    model = Model(parse_model(text, list("abcdef")))
    nodes = lay_out(model)
    assert set(nodes) == set(model.variables)
    for name, node in nodes.items():
        close = [
            n for n, o in nodes.items() if abs(o.x - node.x) < BOX_WIDTH and abs(o.y - node.y) < BOX_HEIGHT
        ]
        assert close == [name]


def test_efa_command(folder):
    files = command("efa", folder / "a.csv", "--factors", 2, "--rotation", "promax")
    assert list(table(files, "loadings.csv")) == ["attribute", "factor_1", "factor_2", "uniqueness"]
    assert b"promax rotation" in files["report.html"]
    with pytest.raises(InputError, match="at most 8 factors"):
        command("efa", folder / "a.csv", "--factors", 9)


def test_sem_command_uses_rows_with_gaps_and_the_models_spelling(folder):
    ratings = pd.read_csv(folder / "a.csv")
    ratings.loc[:40, "sharp"] = np.nan
    ratings.to_csv(folder / "a.csv", index=False)
    files = command("sem", folder / "a.csv", "--model", folder / "model.txt")
    parameters = table(files, "parameters.csv")
    assert {"lhs", "op", "rhs", "est", "se", "std_all"} <= set(parameters)
    assert parameters.loc[0, ["lhs", "op", "rhs"]].tolist() == ["Artistic", "=~", "Sharp"]
    fit = json.loads(files["fit.json"])
    assert {"chisq", "df", "cfi", "tli", "rmsea", "srmr"} <= set(fit)
    assert (fit["n"], fit["simulated"]) == (300, False)
    assert b"FIML" in files["report.html"]


def test_fuse_command_follows_its_map(folder):
    (folder / "map.csv").write_text(
        "data_set,column,attribute,role\nb,neat,tidy,auxiliary\na,dynamic,,left_out\n"
    )
    tables, options = (folder / "a.csv", folder / "b.csv"), ("--imputations", 2, "--simulated")
    files = command("fuse", *tables, "--model", folder / "model.txt", "--map", folder / "map.csv", *options)
    assert {"fiml_parameters.csv", "fit.json", "completed_02.csv", "path_diagram.pdf"} <= set(files)
    assert "tidy" in table(files, "completed_01.csv")
    assert "tidy" not in set(table(files, "loadings.csv")["attribute"])
    assert {"tidy", "dynamic (a.csv)"} <= set(table(files, "dropped.csv")["attribute"])
