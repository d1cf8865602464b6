import numpy as np
import pandas as pd
import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.prediction.attributes import compare_attributes, complete
from analysis.prediction.ceilings import noise_ceilings
from analysis.prediction.path_weights import path_weights
from analysis.prediction.settings import Settings
from cogsite.errors import InputError

PATHS = b"""lhs,op,rhs,std_all
liking,=~,exciting,0.9
liking,~,natural,-0.3
liking,~,familiar,0.2
liking,~,colour,0.4
liking,~,weird,0.1
"""


def table(name, columns, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 1)) + rng.normal(0, 0.5, (60, len(columns)))
    return pd.DataFrame(values, [f"{name}{row}" for row in range(60)], columns)


def compared(tables):
    data_sets = [
        AttributeTable.from_means(name, each, ranges=dict.fromkeys(each, (-9, 9)))
        for name, each in tables.items()
    ]
    return compare_attributes(data_sets, "y", Settings())


def test_the_target_takes_no_part_in_imputing_its_test_rows(monkeypatch):
    # Folds are balanced on the target, which is about to change.
    monkeypatch.setattr("analysis.prediction.attributes.choose_folds", lambda *_: np.arange(60) % 2)
    tables = {
        "A": table("a", ["y", "p", "q"], 0),
        "B": table("b", ["y", "p", "r"], 1),
        "C": table("c", ["q", "s"], 2),
    }
    before = compared(tables)
    assert before.attributes == {
        "Observed only": ["p", "q"],
        "Imputed from B": ["p", "q", "r"],
        "Imputed from C": ["p", "q", "s"],
        "Imputed from all": ["p", "q", "r", "s"],
    }
    assert (before.evaluation.performance["value"] > 0.7).all()
    tested = before.evaluation.folds == 0
    tables["A"].loc[tested, "y"] *= -1
    tables["B"]["y"] *= -1
    for method, scores in compared(tables).evaluation.scores.items():
        assert scores[tested] == pytest.approx(before.evaluation.scores[method][tested])


def test_a_gap_is_filled_by_regression_on_what_was_observed():
    known = table("a", ["p", "q"], 0)
    completed = complete(pd.DataFrame({"p": [2.0], "q": [np.nan]}), learn_from=known)[0]
    deviation = (2 - known["p"].mean()) / known["p"].std(ddof=0)
    assert completed == pytest.approx([deviation, deviation * known["p"].corr(known["q"])], rel=0.02)


def test_the_ceiling_is_how_well_the_truth_follows_the_means():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=800)
    ratings = truth[:, None] + rng.normal(0, 2, (800, 4))
    lines = [f"{image}-{rater},i{image},{value}" for (image, rater), value in np.ndenumerate(ratings)]
    data = "\n".join(["Single ratings", "rater,image_id,beauty", *lines]).encode()
    ceilings, _ = noise_ceilings(
        data, name="t", targets=["beauty", "other"], images=[f"in/i{n}.jpg" for n in range(800)]
    )
    assert dict(ceilings["value"]) == {
        "beauty": pytest.approx(np.corrcoef(truth, ratings.mean(1))[0, 1], abs=0.04)
    }


def test_weights_are_sums_of_absolute_paths():
    weights, _ = path_weights(PATHS, name="p", factors={"artistic": ["Colour"]})
    assert weights == {"natural": 0.5, "artistic": 0.4, "space": 0, "weird": 0.1}


@pytest.mark.parametrize(
    ("factors", "message"), [({"space": ["room"]}, "No path"), ({"x": ["weird"]}, "no feature group")]
)
def test_unknown_factors_and_groups_are_named(factors, message):
    with pytest.raises(InputError, match=message):
        path_weights(PATHS, name="p", factors=factors)
