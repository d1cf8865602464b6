"""What depends on a browser's own layout, focus and history."""

from studies import design
from tests.browser.steps import CUT_OFF
from tests.browser.test_scales import WORDINGS, scale
from tests.cross_browser.person import ENTER, Person
from tests.support.builders import exported, make_images, opened

WIDTHS = """() => [...document.querySelectorAll(".points")].map(
    (row) => [...row.querySelectorAll("input")].map((input) => input.getBoundingClientRect().width))"""
HIDDEN_PX = (
    "() => document.querySelector('.panel').scrollWidth - document.querySelector('.panel').clientWidth"
)


def test_long_scales_typed_numbers_and_unsent_text_without_storage(engine, live_server, project):
    images, scales = make_images(project, 1), [WORDINGS["seven"], WORDINGS["german"], scale("bipolar", 0, 10)]
    task = {"attributes": [each | {"key": key} for key, each in zip("abc", scales, strict=True)]}
    study = design.create_task_study("rating", collection=images, name="Scales", task=task, by="")
    design.add_block(study, "questionnaire", {"standard": ["age", "comments"]}, by="")
    comment = "More keys than the history takes. " * 8
    with engine(storage=False) as browser:
        person = Person(browser)
        person.begin(live_server.url + opened(study).entry_path)
        person.read("Keys: 1 to 7")
        for width in (1280, 320):
            person.resize(width, 720)
            for widths in browser.evaluate(WIDTHS):
                assert max(widths) - min(widths) < 0.1 and min(widths) > 22
            assert browser.evaluate(CUT_OFF, ".scale:first-child :is(.point, .word, .meanings span)") == []
            assert browser.evaluate(HIDDEN_PX) <= 0
        person.click("Neutral")
        browser.type([*"7-210", ENTER])
        person.fill("How old", ["3", "4", ENTER, *comment])
        browser.reload()
        person.click("Continue")
        person.read("Thank you")
    assert [row["rating"] for row in exported(study, "ratings.csv")] == ["7", "-2", "10"]
    assert [row["answer"] for row in exported(study, "questionnaire.csv")] == ["34", comment.strip()]
