"""One participant takes every kind of block, in each browser."""

import math

import pytest

from studies import design
from studies.blocks import TYPES
from studies.models import Attribute, Participant, Response, Trial
from studies.words import words
from tests.cross_browser.person import END, ENTER, LEFT, Person
from tests.support.builders import COLOURS, TRIPLE, exported, make_sets, opened

EVERY_FORMAT = ("exciting", "sharp", "moving", "warmth", "would_hang", "interestingness")
COMMENT = "Schön, 3 <b>"
HAS_STORAGE = """() => {
    try {
        localStorage.setItem("probe", "");
        return true;
    } catch {
        return false;
    }
}"""


@pytest.fixture
def every_block(project):
    def add(kind, **values):
        design.add_block(study, kind, values, by="")

    def attributes(*keys):
        return [project.attributes.get(key=key).snapshot() for key in keys]

    for key, low, high, anchors in (("warmth", -3, 3, "Cold\nWarm"), ("would_hang", 0, 10, "Never\nSurely")):
        project.attributes.create(
            key=key, question=f"{key}?", format="bipolar", minimum=low, maximum=high, anchors=anchors
        )
    study = design.create_task_study("ranking", collection=make_sets(project, 2), name="All", by="")
    pictures = make_sets(project, 1)
    add("screening", colour_vision=False)
    add("rating", collection=pictures, attributes=attributes(*EVERY_FORMAT))
    add("rating", collection=pictures, attributes=attributes("funny"), exposure_ms=200, title="Glimpse")
    add("questionnaire", standard=["age", "gender", "comments"], own="Which hand? | Left | Right")
    add("debriefing", text="It was about **colour**.")
    assert {block.kind for block in study.blocks.all()} == set(TYPES)
    assert {each["format"] for each in attributes(*EVERY_FORMAT)} == set(Attribute.Format)
    return opened(study)


def conditions_shown(person):
    return [min(COLOURS, key=lambda each: math.dist(COLOURS[each], seen)) for seen in person.colours()]


def pass_screening(person):
    person.read("Each picture shows a ring")
    person.click("Continue")
    gaps = [trial.plan["gap"] for trial in Trial.objects.filter(block__kind="screening").order_by("number")]
    for number, gap in enumerate(gaps, start=1):
        person.at_trial(number, len(gaps))
        person.click(words("en")[gap])
    return [{"gap": gap} for gap in gaps]


def rank(person):
    """Red first by pointer, and after a reload blue first by keyboard."""
    person.at_trial(1, 2)
    letters = dict(zip(conditions_shown(person), "ABC", strict=True))
    for condition in TRIPLE[:2]:
        person.click(f"Picture {letters[condition]}")
    person.click("Next")
    person.at_trial(2, 2)
    person.browser.reload()
    person.at_trial(2, 2)
    letters = dict(zip(conditions_shown(person), "abc", strict=True))
    person.browser.type([letters["cog_minus"], letters["original"], ENTER])
    return [TRIPLE, TRIPLE[::-1]]


def rate(person):
    """The scales by pointer twice and then by keyboard. The slider is clicked, and moved with keys."""
    given = {}
    for number, answers, values in (
        (1, ["Slightly", "Sharp", "Can’t tell", "Warm", "Never"], [2, 5, "", 3, 0]),
        (2, ["Very", "Blurred", "Yes", "Cold", "Surely"], [4, 1, 1, -3, 10]),
        (3, "340-210", [3, 4, 0, -2, 10]),
    ):
        person.at_trial(number, 3)
        (condition,) = conditions_shown(person)
        if isinstance(answers, str):
            person.browser.type(answers)
        else:
            for answer in answers:
                person.click(answer)
        person.click("hold your attention")
        person.browser.type([END, *[LEFT] * number])
        person.click("Next")
        for key, value in zip(EVERY_FORMAT, [*values, 100 - number], strict=True):
            given[condition, key] = str(value)
    return given


def rate_glimpses(person):
    for number, word in enumerate(("Not at all", "Extremely", "Slightly"), start=1):
        person.at_trial(number, 3)
        person.click(word, "funny")
        assert not [colour for colour in person.colours() if max(colour) - min(colour) > 10]
        person.click("Next")
    return ["1", "5", "2"]


def answer_questions(person):
    """Enter sends nothing, and a reload loses nothing."""
    person.fill("How old", "34" + ENTER)
    person.click("Non-binary", "gender")
    person.click("Right", "Which hand")
    person.fill("anything you would like", COMMENT)
    person.browser.reload()
    person.click("Continue")
    return [{"age": 34, "gender": "non_binary", "q1": "Right", "comments": COMMENT}]


def stored(kind):
    responses = Response.objects.filter(trial__block__kind=kind).order_by("trial__number")
    return [response.answer for response in responses]


@pytest.mark.parametrize(
    ("storage", "window"), [(True, (1280, 800)), (False, (390, 720))], ids=["desktop", "narrow, no storage"]
)
def test_the_answers_stored_are_those_given(engine, storage, window, live_server, every_block):
    with engine(storage) as browser:
        person = Person(browser)
        browser.open(live_server.url + every_block.entry_path)
        person.resize(*window)
        assert browser.evaluate(HAS_STORAGE) == storage
        person.click("I agree")
        gaps = pass_screening(person)
        person.click("Continue")
        rankings = rank(person)
        ratings = rate(person)
        glimpses = rate_glimpses(person)
        questions = answer_questions(person)
        person.read("It was about colour.")
        participant = Participant.objects.get()
        person.read(participant.completion_code)
        browser.reload()
        person.read(participant.completion_code)

    assert participant.finished_at and participant.completion_code
    assert Participant.objects.count() == 1
    assert stored("screening") == gaps
    assert stored("questionnaire") == questions
    rows = exported(every_block, "responses.csv")
    assert [(row["first"], row["second"], row["third"]) for row in rows] == rankings
    rows = exported(every_block, "ratings.csv")
    timed = [row for row in rows if row["attribute"] == "funny"]
    assert {
        (row["condition"], row["attribute"]): row["rating"] for row in rows if row not in timed
    } == ratings
    assert [row["rating"] for row in timed] == glimpses
    assert all(float(row["exposure_ms"]) > 100 for row in timed)
