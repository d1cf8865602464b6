import io
import json

import pandas as pd
import pytest

from analysis.rankings.analyse import analyse_rankings
from analysis.rankings.stats.estimates import estimate_rankings
from analysis.rankings.tables.reading import read_rankings
from studies.tables import Declarations
from tests.support.r_reference import published, r_results, table_file
from tests.support.shared_data import DATA, needs_data


@pytest.mark.parametrize("name", ["ranked_triples", published("rankings")])
def test_result_files_match_r(name):
    reference = r_results(name)["plackett_luce"]
    files = analyse_rankings(table_file(name).read_bytes(), name="rankings.csv", title="")
    worths, ratios = (pd.read_csv(io.BytesIO(files[each])) for each in ("worths.csv", "ratios.csv"))
    assert worths["item"].tolist() == reference["items"]
    assert worths["log_worth"].tolist() == pytest.approx(reference["log_worth_centered"], abs=1e-6)
    assert worths["se_independent"].tolist() == pytest.approx(reference["se_centered"], abs=1e-6)
    assert json.loads(files["summary.json"])["log_likelihood"] == pytest.approx(reference["logl"], abs=1e-6)
    assert ratios["count"].to_numpy().reshape(-1, 3).tolist() == reference["rank_counts"]
    expected = [ratio for row in reference["rank_ratios"] for ratio in row]
    assert ratios["ratio"].tolist() == pytest.approx(expected, abs=1e-10)


@needs_data
def test_recovers_the_true_order_of_dot_counts_in_every_condition():
    path = DATA / "rankings/dots_4way.csv"
    table = pd.read_csv(path)
    assert table["condition"].nunique() == 4
    for condition, rows in table.groupby("condition"):
        declared = Declarations(keep_rows={"condition": (condition,)})
        trials = read_rankings(path.read_bytes(), name="dots", declared=declared).responses.trials
        worths = estimate_rankings(trials).worths.table
        counts = worths.sort_values("log_worth", ascending=False)["item"].map(int).tolist()
        assert counts == sorted(set(map(int, rows["first"])))


def test_a_column_that_only_chooses_the_rows_is_not_taken_for_the_item():
    data = b"condition,first,second,third\nnear,a,b,c\nfar,c,b,a\nnear,b,a,c\n"
    declared = Declarations(keep_rows={"condition": ("near",)})
    assert len(read_rankings(data, name="r.csv", declared=declared).responses.trials) == 2
