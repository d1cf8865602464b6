"""The Python names that a release's manual has shown, which users' scripts import."""

import os
import subprocess
import sys
from pkgutil import resolve_name

import pytest

WITHOUT_SETTINGS = """
from analysis.rankings import analyse_rankings
from analysis.ratings import analyse_ratings
from studies.planning import plan_cost, plan_ranking
import studies.quality.consensus

ratings = "".join(f"{rater},{image}.jpg,{image + rater % 2}\\n" for rater in range(4) for image in range(4))
for analyse, table in (
    (analyse_rankings, "first,second\\na,b\\n"),
    (analyse_ratings, "participant,image,rating\\n" + ratings),
):
    print("report.html" in analyse(table.encode(), name="answers.csv", title="Pilot"))
plan = plan_ranking(ratio=0.40, set_size=3, sets=120, sets_per_participant=20)
print(plan_cost(participants=plan.participants, minutes=10, hourly_pay=12, platform_fee=0.25).total)
"""


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("analysis.features.pictures", "Picture.from_path"),
        ("analysis.prediction.storage", "load_predictor"),
        ("analysis.prediction.workspace", "Workspace"),
        ("analysis.scoring.plugins", "Scorer"),
        ("revision.engine.recipe", "make_recipe Recipe"),
        ("revision.engine.reviser", "Original Reviser.revise"),
        ("studies.planning", "plan_rating_difference plan_coverage plan_reliability"),
        ("studies.planning", "PowerPlan CoveragePlan Cost"),
    ],
)
def test_the_names_are_where_the_manual_put_them(module, names):
    assert all(callable(resolve_name(f"{module}:{name}")) for name in names.split())


def test_the_analyses_and_the_planner_need_no_django_settings():
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    command = [sys.executable, "-c", WITHOUT_SETTINGS]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout.split() == ["True", "True", "117.5"], result.stderr
