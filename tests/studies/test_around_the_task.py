import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from studies import design
from studies.participation.rehearsal import start_simulation
from studies.stimuli.drawn import plates
from studies.words import languages, words
from tests.support.builders import Visitor, admin_url, exported, make_sets, open_study, opened

# A model that the plates are not built from: Machado, Oliveira and Fernandes (2009), on linear RGB.
DICHROMATS = {
    "protan": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deutan": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
}


def ring_colour_difference(jpeg, gap, matrix):
    """How far the ring's mean chromaticity is from its ground's."""
    linear = (np.asarray(Image.open(io.BytesIO(jpeg))) / 255) ** 2.2 @ np.transpose(matrix)
    x, y = np.meshgrid(*[np.linspace(-1, 1, plates.SIZE_PX)] * 2)
    ring = plates._in_ring(x, y, gap)
    means = [linear[area].mean(axis=0) for area in (ring, ~ring & (np.hypot(x, y) < 0.9))]
    return np.linalg.norm(means[0] / means[0].sum() - means[1] / means[1].sum())


@pytest.mark.parametrize("test", DICHROMATS)
def test_a_colour_plate_fades_for_the_eyes_it_tests(test):
    jpeg = plates.plate(test, "left", 0)
    ordinary = ring_colour_difference(jpeg, "left", np.eye(3))
    assert ordinary > 0.15
    assert ring_colour_difference(jpeg, "left", DICHROMATS[test]) < ordinary / 8


@pytest.mark.parametrize(("slips", "outcome"), [(1, "completed"), (2, "screened_out")])
def test_failing_the_plates_ends_the_visit_and_frees_the_place(triples, slips, outcome):
    study = open_study(triples, target=1)
    design.add_block(study, "screening", {}, by="")
    visitor = Visitor(study).complete(lambda trial: trial.number <= slips and {"gap": "unseen"})
    assert visitor.exit["outcome"] == outcome
    assert bool(visitor.exit["code"]) == (outcome == "completed")
    assert bool(Visitor(study).enrol().refused) == (outcome == "completed")
    assert not re.search("gap|protan|left", json.dumps(visitor.session))


def test_the_debriefing_is_sent_only_at_the_end(draft, client):
    design.add_block(draft, "debriefing", {"text": "We expected vividness to win."}, by="")
    design.add_block(draft, "questionnaire", {}, by="")
    visitor = Visitor(opened(draft)).complete()
    assert "vividness" not in json.dumps(visitor.session) + client.get(draft.entry_path).text
    assert "vividness" in visitor.exit["debriefing"]["html"]


def test_questionnaire_answers_can_be_skipped_and_stay_text(draft, admin):
    own = "Which hand? | Left | Right\n\nAnything odd?"
    design.add_block(draft, "questionnaire", {"standard": ["age", "comments"], "own": own}, by="")
    visitor = Visitor(opened(draft)).enrol()
    for wrong in (
        {"age": 200},
        {"age": "old"},
        {"q1": "Both"},
        {"comments": "x" * 2001},
        {"q1": []},
        {"q2": "\ud83d"},
        {"q2": "\0"},
    ):
        assert visitor.answer(6, wrong).status_code == 400
    visitor.answer(6, {"q1": "Left", "q2": "<img src=x>", "comments": '=HYPERLINK("x")'})
    assert {row["key"]: row["answer"] for row in exported(draft, "questionnaire.csv")} == {
        "age": "",
        "q1": "Left",
        "q2": "<img src=x>",
        "comments": '\'=HYPERLINK("x")',
    }
    assert "&lt;img src=x&gt;" in admin.get(visitor.row.get_absolute_url()).text


def test_every_language_has_every_phrase_and_says_how_it_was_made():
    def blanks(language):
        return {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in words(language).items()}

    others = {code: name for code, name in languages() if code != "en"}
    assert len(others) >= 2
    for code, name in others.items():
        assert blanks(code) == blanks("en")
        assert "machine-translated" in name


def test_the_check_before_opening_lists_what_is_missing(draft, admin):
    design.remove_block(draft.blocks.get(kind="consent"), by="")
    page = admin.get(draft.get_absolute_url()).text
    for missing in ("no consent block", "no debriefing", "Nobody has previewed", "will not close itself"):
        assert missing in page


def test_the_live_page_shows_funnel_timing_and_pay(study, admin):
    admin.post(
        admin_url(study, "edit"),
        {"name": "n", "title": study.title, "language": "en", "idle_minutes": 9, "reward": 2},
    )
    Visitor(study).leave("no_consent")
    Visitor(study).leave("incompatible_device")
    Visitor(study).enrol()
    Visitor(study).complete(response_ms=50)
    Visitor(study).complete()
    real = admin.get(study.get_absolute_url()).context["real"]
    assert [count for _, count in real.funnel] == [5, 4, 3, 3, 2, 1]
    assert float(real.hourly_pay) == pytest.approx(12, rel=0.02)
    assert real.flags == [("too_fast", "Too fast", 1)]


@pytest.mark.parametrize("goal", ["ranking", "difference", "reliability"])
def test_the_planner_gives_participants_and_cost(project, admin, goal):
    page = admin.get(admin_url(project, "planner"), {"goal": goal, "minutes": 10, "hourly_pay": 12})
    assert page.context["cost"].total > 2 * page.context["participants"] > 2
    assert "cost" not in admin.get(admin_url(project, "planner"), {"goal": goal, "drop_out": 100}).context


def test_screening_after_the_task_and_odd_sets_are_pointed_out(draft, triples, admin):
    design.move_block(design.add_block(draft, "screening", {}, by=""), 5, by="")
    triples.stimuli.first().delete()
    page = admin.get(draft.get_absolute_url()).text
    assert "Screening must come before" in page
    assert "other conditions than most: “scene 0”" in page


def test_editing_cancels_a_simulation_of_the_old_design(draft):
    job = start_simulation(study=draft, participants=2, by="")
    design.add_block(draft, "questionnaire", {}, by="")
    job.refresh_from_db()
    assert job.state == "cancelled"


def test_images_used_only_as_examples_cannot_be_deleted(draft, project, admin):
    gold = make_sets(project, 1, conditions="ab")
    design.add_example(draft.blocks.last(), kind="practice", stimulus=gold.stimuli.first(), by="")
    assert "uses these images" in admin.post(admin_url(gold, "delete"), {"post": "yes"}).text
