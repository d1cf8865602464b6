import pandas as pd
import pytest

from analysis.datasets.storage import datasets_from_study, table_of
from analysis.prediction.ceilings import noise_ceilings
from analysis.prediction.study_ceilings import study_ceilings
from studies import design
from studies.blocks.rating import RATING
from studies.exports.answers import Selection
from tests.analysis.results.test_out_of_date import exclude, upgrade_from_before_sources
from tests.support.builders import Visitor, make_images, opened, rating_study


def answering(rater):
    """Raters agree less in each later block, and yet every block has the same means."""

    def answer(trial):
        if trial.block.kind != "rating" or trial.kind != "main":
            return None
        image = int(trial.plan["image"].removesuffix(".png"))
        later = trial.block != trial.block.study.blocks.filter(kind="rating").first()
        noise = (-1) ** (rater + image) * (later or image == 0)
        return {"ratings": dict.fromkeys(trial.plan["attributes"], 2 + image % 3 + noise)}

    return answer


def from_export(study, block, means):
    export = b"".join(RATING.table(Selection(study, block=block)).csv())
    return noise_ceilings(export, name="ratings.csv", targets=list(means), images=list(means.index))[0]


def rated(study, raters):
    opened(study)
    for rater in range(raters):
        Visitor(study).complete(answering(rater))
    assert study.participants.included().count() == raters
    return study


@pytest.mark.parametrize("layout", [{}, {"arrangement": "separate", "screens": 9}])
def test_the_ceilings_are_those_of_the_export(project, layout):
    study = rated(rating_study(make_images(project, 7), ("exciting", "sharp"), **layout), 6)
    (dataset,) = datasets_from_study(study=study, simulated=False)
    means = table_of(dataset).frame().drop("3.png")
    ceilings = study_ceilings(dataset, means)
    assert ceilings["value"].between(0.1, 1).sum() == 2
    pd.testing.assert_frame_equal(ceilings, from_export(study, study.blocks.get(kind="rating"), means))


@pytest.mark.parametrize("upgraded", [False, True])
def test_each_of_two_blocks_with_the_same_means_has_its_own_ceiling(project, upgraded):
    study = rating_study(make_images(project, 6))
    first = study.blocks.get(kind="rating")
    second = design.add_block(study, "rating", first.settings | {"collection": first.collection}, by="")
    datasets = datasets_from_study(study=rated(study, 4), simulated=False)
    if upgraded:
        upgrade_from_before_sources()
    means, ceilings = table_of(datasets[0]).frame(), []
    for dataset, block in zip(datasets, (first, second), strict=True):
        dataset.refresh_from_db()
        pd.testing.assert_frame_equal(table_of(dataset).frame(), means, check_like=True)
        ceilings.append(study_ceilings(dataset, means))
        pd.testing.assert_frame_equal(ceilings[-1], from_export(study, block, means))
    assert ceilings[0].loc["exciting", "value"] > ceilings[1].loc["exciting", "value"]


def test_there_is_none_once_the_study_counts_other_raters(project):
    study = rated(rating_study(make_images(project, 6)), 4)
    (dataset,) = datasets_from_study(study=study, simulated=False)
    exclude(study.participants.first())
    assert study_ceilings(dataset, table_of(dataset).frame()) is None
