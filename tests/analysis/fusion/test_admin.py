import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from django.contrib.auth.models import User
from django.test import Client

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from analysis.fusion.jobs import SEM, plan_of, start_model
from analysis.fusion.model_editing import paper_template
from analysis.fusion.plan import Plan
from analysis.fusion.stats.simulation import Population
from analysis.models import Analysis, Dataset
from analysis.results.jobs import KINDS
from cogsite.demo import project as demo
from studies.models import Study
from studies.projects.access import Role, create_project
from tests.support.builders import admin_url, make_sets, run_jobs

FACTORS = {
    "calm": ["peaceful", "quiet", "still"],
    "odd": ["strange", "eerie", "rare"],
    "liking": ["exciting", "interesting", "pleasant"],
}
ALL = [name for names in FACTORS.values() for name in names]
MODEL = "".join(f"{factor} =~ {' + '.join(names)}\n" for factor, names in FACTORS.items())
MODEL += "liking ~ calm + odd\n"
POPULATION = Population(
    {factor: dict.fromkeys(names, 0.8) for factor, names in FACTORS.items()},
    np.array([[1, 0.2], [0.2, 1]]),
    np.array([0.4, 0.3]),
)


def add(project, name, without=(), change=lambda table: table):
    rng = np.random.default_rng(list(name.encode()))
    table = (4 + 0.7 * POPULATION.sample(300, [each for each in ALL if each not in without], rng)).clip(1, 7)
    table = change(table.add_prefix(name, axis="index"))
    return save_dataset(project, AttributeTable.from_means(name, table).with_scale(1, 7))


class Matching:
    """Sends the matching page back as a browser would, with some fields changed."""

    def __init__(self, client, url, datasets=()):
        self.client = client
        self.url = url + "".join(f"{'&' if n else '?'}data={each.pk}" for n, each in enumerate(datasets))
        self.reply = client.get(self.url)

    @property
    def columns(self):
        tables = self.reply.context["tables"]
        return {(form.data_set, form.column): form for t in tables for form in t["shared"] + t["rest"]}

    def post(self, **changes):
        fields = [field for form in (self.reply.context["form"], *self.columns.values()) for field in form]
        shown = {each.html_name: each.value() for each in fields if each.value() is not None}
        self.reply = self.client.post(self.url, {k: v for k, v in shown.items() if v is not False} | changes)
        return self.reply

    def fit(self, **changes):
        assert self.post(fit="", imputations=3, **changes).status_code == 302, self.reply.context["problem"]
        return newest()


def newest():
    run_jobs()
    analysis = Analysis.objects.first()
    assert analysis.results, analysis.job.error
    return analysis


def paths(analysis):
    return [path["std_all"] for path in analysis.summary["paths"]]


@pytest.fixture
def pair(project):
    return [add(project, "A", without=["still"]), add(project, "B", without=["rare"])]


def test_a_renamed_proposal_keeps_its_numbers_and_its_origin_without_the_data_sets(admin, project, pair):
    Matching(admin, admin_url(project, "new_model"), pair).post(fit="", imputations=3)
    for dataset in pair:
        admin.post(admin_url(dataset, "delete"), {"post": "yes"})
    assert not Dataset.objects.exists()
    proposed = newest()
    assert sorted(map(sorted, proposed.summary["factors"].values())) == sorted(map(sorted, FACTORS.values()))

    names = {"factor_0": "one", "factor_1": "one", "factor_2": "third factor"}
    refused = admin.post(admin_url(proposed, "rename"), names).text
    assert "same name" in refused
    assert 'value="third factor"' in refused
    admin.post(admin_url(proposed, "rename"), names | {"factor_1": "two"})
    renamed = newest()
    assert list(renamed.summary["factors"]) == ["one", "two", "third_factor"]
    assert paths(renamed) == pytest.approx(paths(proposed))
    assert renamed.summary["held_out_fit"] == proposed.summary["held_out_fit"] is not None


def test_an_accepted_suggestion_matches_and_reverses_a_column(admin, project):
    def turned(table):
        return table.assign(pleasant=8 - table["pleasant"]).rename(columns={"pleasant": "unpleasant"})

    page = Matching(
        admin, admin_url(project, "new_model"), [add(project, "A"), add(project, "B", (), turned)]
    )
    assert "8 of 10 attributes shared" in page.reply.text
    assert "9 of 9 attributes shared" in page.post(accept="B/unpleasant", title="Kept").text
    assert page.reply.context["suggestions"] == []
    analysis = page.fit(method="written", model=MODEL)
    assert (analysis.title, analysis.summary["disagreements"]) == ("Kept", [])
    assert paths(analysis) == pytest.approx([0.4, 0.3], abs=0.12)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"model": MODEL.replace("eerie", "eery")}, "Did you mean “eerie”"),
        ({"c0-low": 3}, "outside its range"),
        ({"c0-low": "low"}, "Enter a number"),
        ({"c0-attribute": "quiet"}, "both mapped to"),
        ({"factors": 8}, "at most 5 factors"),
        ({"imputations": 1}, "greater than or equal to 2"),
    ],
)
def test_a_mistake_is_explained_and_loses_nothing_typed(admin, project, pair, mistake, cause):
    typed = {"method": "written", "model": MODEL, "title": "My title", "c9-attribute": "quiet", "fit": ""}
    page = Matching(admin, admin_url(project, "new_model"), pair).post(**typed | mistake).text
    assert cause in page
    assert "liking ~ calm + odd" in page
    assert 'value="My title"' in page
    assert not Analysis.objects.exists()


def test_nothing_starts_if_a_data_set_is_deleted_while_the_page_is_open(admin, project, pair):
    page = Matching(admin, admin_url(project, "new_model"), pair)
    pair[0].delete()
    assert "no longer on offer" in admin.get(page.post(fit="").url).text
    assert not Analysis.objects.exists()


def test_the_template_uses_the_datas_attributes_and_keeps_earlier_text(admin, project, pair):
    page = Matching(admin, admin_url(project, "new_model"), pair).post(template="", model="mine =~ quiet")
    text = page.context["form"]["model"].value()
    assert "\nweird =~ strange\n" in text
    assert text.endswith("# mine =~ quiet\n")


def test_one_data_set_is_explored_then_modelled_and_two_models_compared(admin, project):
    explored = Matching(admin, admin_url(project, "new_model"), [add(project, "A")]).fit(method="explore")
    assert (explored.kind, "loadings.csv" in explored.results) == ("efa", True)
    right = Matching(admin, admin_url(explored, "edit_model")).fit(method="written", model=MODEL)
    wrong = Matching(admin, admin_url(right, "edit_model")).fit(model=f"all =~ {' + '.join(ALL)}")
    assert (right.kind, right.summary["fit"]["verdict"]) == ("sem", "good")
    shown = admin.get(admin_url(wrong, "overview")).text
    assert "Taken out: <code>liking ~ calm + odd" in shown
    assert f"{wrong.summary['survey']['questions'][0]['survey_precision']:.0%} of all, down from" in shown
    rows = admin.get(admin_url(right, "compare_models"), {"with": wrong.pk}).context["fit_rows"]
    assert ["Verdict", "good", "poor"] in rows
    assert ["AIC", *(f"{each.summary['fit']['aic']:,.1f}" for each in (right, wrong))] in rows


def test_a_negative_variance_gets_no_diagram_until_the_labelled_refit(admin, project):
    correlation = [[1, 0.8, 0.7], [0.8, 1, 0.4], [0.7, 0.4, 1]]
    values = np.random.default_rng(0).multivariate_normal(np.zeros(3), correlation, 300)
    dataset = save_dataset(project, AttributeTable.from_means("A", pd.DataFrame(values, columns=list("abc"))))
    failed = Matching(admin, admin_url(project, "new_model"), [dataset]).fit(
        method="written", model="f =~ a + b + c"
    )
    assert "path_diagram.svg" not in failed.results
    assert "Refit with those variances at zero" in admin.get(admin_url(failed, "overview")).text
    admin.post(admin_url(failed, "refit"))
    assert "refitted with variances fixed at zero" in admin.get(admin_url(newest(), "report")).text
    edited = Matching(admin, admin_url(failed, "edit_model")).fit(model="f =~ a + b + c\na ~~ 0*a")
    assert any("fixes the variance of “a” at zero" in each for each in edited.summary["warnings"])


def test_a_bridging_study_is_created_and_its_results_link_the_factors(admin, project):
    apart = [add(project, "A", without=FACTORS["odd"]), add(project, "B", without=FACTORS["calm"])]
    first = Matching(admin, admin_url(project, "new_model"), apart).fit(method="written", model=MODEL)
    (unlinked,) = first.summary["unlinked"]
    form = admin.get(admin_url(first, "bridge", 0)).context["form"]
    images, library = make_sets(project, 14, conditions=["only"]), project.attributes.count()
    reworded = {f"question_{number}": f"Question {number}?" for number in range(4)}
    admin.post(
        admin_url(first, "bridge", 0), {"name": form["name"].value(), "collection": images.pk, **reworded}
    )
    study = Study.objects.get()
    asked = study.blocks.get(kind="rating").settings["attributes"]
    assert [each["question"] for each in asked] == list(reworded.values())
    assert project.attributes.count() == library + 4

    admin.post(admin_url(study, "simulate"), {"participants": 2, "effect": "none", "seed": 0})
    run_jobs()
    page = Matching(admin, admin.post(admin_url(study, "fuse_back"), {"simulated": ""}).url)
    assert "Real ratings are mixed with simulated ones" in page.reply.text
    second = page.fit()
    assert sorted(second.summary["data_sets"][2]["attributes"]) == sorted(unlinked["bridging_attributes"])
    assert (second.summary["unlinked"], second.summary["images"], second.simulated) == ([], 614, True)
    shown = admin.get(admin_url(second, "overview")).text
    assert "Data sets added: Bridge between calm and odd (simulated)" in shown
    assert "No longer unlinked: calm and odd" in shown

    admin.post(admin_url(study, "fuse_back"), {"simulated": ""})
    assert study.datasets.count() == 1
    admin.post(admin_url(study, "simulate"), {"participants": 2, "effect": "none", "seed": 1})
    run_jobs()
    renewed = admin.post(admin_url(study, "fuse_back"), {"simulated": ""}).url
    assert study.datasets.count() == 2
    assert renewed.endswith(f"data={study.datasets.first().pk}")


def test_roles_hold_and_models_of_other_projects_are_out_of_reach(admin, researcher, project):
    other = create_project(name="Other", owner=researcher)
    plan = Plan(
        [AttributeTable.from_means("A", POPULATION.sample(200, ALL, np.random.default_rng(0)))], model=MODEL
    )
    mine, foreign = (start_model(SEM, plan, project=each, title="T", step="") for each in (project, other))
    run_jobs()
    assert admin.get(admin_url(mine, "compare_models"), {"with": foreign.pk}).status_code == 404
    assert (
        "on offer" in admin.get(admin_url(mine, "add_data"), {"data": add(other, "B").pk}, follow=True).text
    )
    survey = {"name": "S", "question_0": "A?", "question_1": "B?"}
    admin.post(admin_url(mine, "survey"), survey | {"collection": make_sets(other, 1).pk})
    assert not Study.objects.exists()

    viewer = Client()
    viewer.force_login(user := User.objects.create_user("viewer"))
    project.memberships.create(user=user, role=Role.VIEWER)
    assert "Edit the model" not in viewer.get(admin_url(mine, "overview")).text
    for name in ("edit_model", "add_data", "rename", "refit", "survey"):
        assert viewer.post(admin_url(mine, name)).status_code == 403
        assert viewer.post(admin_url(foreign, name)).status_code == 404


@pytest.mark.parametrize(
    ("kind", "offered"), [("fuse", True), ("efa", True), ("sem", True), ("ratings", False)]
)
def test_only_a_failed_model_offers_its_settings(admin, project, kind, offered):
    analysis = KINDS[kind].start(project=project, title="T")
    analysis.jobs.update(state="failed", error="It did not work.")
    page = admin.get(analysis.get_absolute_url()).text
    assert "It did not work." in page
    assert (admin_url(analysis, "edit_model") in page) == offered


def test_the_demo_starts_a_fusion_of_two_simulated_tables(transactional_db):
    project = demo.set_up()[0].project
    assert [each.simulated for each in project.datasets.all()] == [True, True]
    fusion = project.analyses.get()
    assert (fusion.kind, fusion.simulated, fusion.job.state) == ("fuse", True, "queued")
    assert plan_of(fusion).model == paper_template()


def test_the_pages_need_no_matplotlib():
    modules = "analysis.fusion.admin.matching, analysis.datasets.reading, analysis.reports.csv_files"
    script = f"import sys, django; django.setup(); import {modules}; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
