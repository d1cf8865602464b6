import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.ratings.stats.designs import select_ratings
from analysis.ratings.stats.estimates import estimate_ratings
from analysis.ratings.tables.reading import read_ratings
from cogsite.errors import InputError
from tests.support.r_reference import published, r_results, table_file


def read(rows, header="image rater rating"):
    data = pd.DataFrame(rows, columns=header.split(), dtype=object).to_csv(index=False).encode()
    return select_ratings(read_ratings(data, name="r.csv", single=True))


def estimate(rows, header="image rater rating"):
    return estimate_ratings(read(rows, header), target=0.8)


def cells(table):
    return [(image, rater, value) for (image, rater), value in np.ndenumerate(table) if not np.isnan(value)]


def reference(name):
    table = pd.read_csv(table_file(name), index_col=0).to_numpy(float)
    found = estimate(cells(table)).reliability.set_index("statistic")
    return found, r_results(name)


@pytest.mark.parametrize("name", ["crossed_ratings", published("shrout_fleiss")])
def test_the_six_iccs_equal_r_and_so_do_their_forms_for_any_design(name):
    found, expected = reference(name)
    general = [f"icc_{kind}{k}" for k in ("", "_k") for kind in ("oneway", "agreement", "consistency")]
    for icc, alike in zip(expected["icc"], general, strict=True):
        row = found.loc[icc["type"].lower(), ["value", "f", "df1", "df2", "p", "ci_low", "ci_high"]]
        wanted = [icc[key] for key in ("icc", "F", "df1", "df2", "p", "ci_low", "ci_high")]
        assert list(row) == pytest.approx(wanted, abs=1e-8)
        assert found.loc[alike, "value"] == pytest.approx(icc["icc"], abs=1e-8)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("crossed_ratings", "alpha"),
        ("sparse_ratings", "alpha"),
        published("shrout_fleiss", "krippendorff_alpha"),
        published("krippendorff", "alpha"),
    ],
)
def test_alphas_equal_r(name, key):
    found, expected = reference(name)
    alphas = {level: found.loc[f"alpha_{level}", "value"] for level in expected[key]}
    assert alphas == pytest.approx(expected[key], abs=1e-8)


def test_an_incomplete_design_recovers_the_true_variances():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(1500, 1)) + rng.normal(size=600) + rng.normal(size=(1500, 600))
    table[rng.random(table.shape).argsort(axis=1) >= 8] = np.nan
    found = estimate(cells(table)).statistics("rating")
    truth = {"icc_oneway": 1 / 3, "icc_agreement": 1 / 3, "icc_consistency": 1 / 2, "icc_means": 0.8}
    assert {name: found[name] for name in truth} == pytest.approx(truth, abs=0.03)
    assert found["split_half"] == pytest.approx(0.8, abs=0.05)
    assert "icc2" not in found


def test_adjusted_means_remove_leniency_within_each_group_of_raters():
    chain = [("a", "mild", 3), ("b", "mild", 4), ("b", "harsh", 2), ("c", "mild", 6), ("c", "harsh", 4)]
    results = estimate([*chain, ("d", "apart", 7), ("e", "apart", 1)])
    assert list(results.means["adjusted_mean"]) == pytest.approx([2, 3, 5, 7, 1])
    assert any("2 groups" in warning for warning in results.warnings)


def test_an_images_interval_is_the_t_interval_over_raters_with_repeats_averaged():
    row = estimate([("a", 1, 1), ("a", 1, 3), ("a", 2, 4), ("a", 3, 7)]).means.iloc[0]
    interval = stats.ttest_1samp([2, 4, 7], 0).confidence_interval()
    assert (row["n"], row["ci_low"], row["ci_high"]) == pytest.approx((3, *interval))


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ([("a", 1, 1), ("b", 1, 2)], "only one rater"),
        ([("a", 1, 1), ("a", 2, 2)], "only one image"),
        ([("a", 1, 1), ("b", 2, 2)], "No image was rated by two"),
        (cells(np.full((3, 3), 0.1)), "are the same"),
    ],
)
def test_says_why_reliability_is_unknown(rows, why):
    results = estimate(rows)
    found = results.statistics("rating")
    assert np.isnan([found["icc_means"], found["alpha_ordinal"], found["raters_needed_0.8"]]).all()
    assert why in results.warnings[0]


def test_perfect_agreement_needs_one_rater():
    found = estimate(cells(np.tile([[0.1], [0.7], [0.3]], 3))).statistics("rating")
    assert [found[name] for name in ("icc1", "icc2", "icc3k", "raters_needed_0.9")] == pytest.approx([1] * 4)


def test_raters_who_differ_only_in_their_constant_answer_have_no_consistency():
    found = estimate(cells(np.tile([0.1, 0.7, 0.3], (4, 1)))).statistics("rating")
    assert np.isnan([found["icc_consistency"], found["split_half"], found["raters_needed_0.8"]]).all()


def test_with_one_rater_conditions_get_the_paired_t_test_over_complete_sets():
    a, b = [5, 6, 4, 7, 3], [4, 2, 4, 5, 2]
    rows = [(f"{c}{s}", 1, v, s, c) for c, values in (("a", [*a, 1]), ("b", b)) for s, v in enumerate(values)]
    row = estimate(rows, "image rater rating set condition").differences.iloc[0]
    expected = stats.ttest_rel(a, b)
    assert list(row[["p", "ci_low", "ci_high"]]) == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()]
    )


def test_more_sets_do_not_hide_that_raters_differ_about_the_conditions():
    gaps = [1, 3, -1, 2]
    rows = [(s, r, s + gap * (c == "a"), c) for r, gap in enumerate(gaps) for s in range(50) for c in "ab"]
    row = estimate(rows, "image rater rating condition").differences.iloc[0]
    assert (row["paired"], row["df"]) == ("true", 3)
    assert row["se"] == pytest.approx(stats.sem(gaps), rel=0.15)


def test_reads_decimal_commas():
    assert list(read([("a", 1, "2,5"), ("b", 1, "3")]).attributes[0].design.value) == [2.5, 3]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (("b", 1, "good", 7), "line 3: rating is “good”"),
        (("b", 1, 8, 7), "line 3.*outside its range of 1 to 7"),
        (("b", 1, 2, 9), "line 3.*second scale"),
        (("b", "", 2, 7), "line 3: rater is empty"),
    ],
)
def test_refuses_a_row_by_its_line(second, message):
    with pytest.raises(InputError, match=message):
        read([("a", 1, 2, 7, 1), (*second, 1)], "image rater rating scale_max scale_min")


def test_99_is_a_rating_within_a_declared_scale_and_suspect_without_one():
    rows = [("a", 1, 10), ("b", 1, "20.5"), ("c", 1, 99)]
    declared = read([(*row, 0, 99) for row in rows], "image rater rating scale_min scale_max")
    assert list(declared.attributes[0].design.value) == [10, 20.5, 99]
    with pytest.raises(InputError, match="line 4"):
        read(rows)
