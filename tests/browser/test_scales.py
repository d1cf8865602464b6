"""How scales look on any screen, and what keys and fingers do to them."""

import io
from itertools import pairwise

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

from studies import design
from tests.browser.steps import (
    CUT_OFF,
    PHONE,
    answers,
    assert_accessible,
    at_trial,
    begin,
    keys,
    press,
    resize,
)
from tests.support.builders import make_images, open_study, opened

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Somewhat disagree",
    "Neutral",
    "Somewhat agree",
    "Agree",
    "Fully",
]
GERMAN = "Außerordentlich unwahrscheinlich"


def scale(format, minimum, maximum, anchors=("Low", "High"), question="How?", cant_tell=False):
    return locals() | {"anchors": "\n".join(anchors)}


WORDINGS = {
    "seven": scale("labelled", 1, 7, AGREEMENT),
    "uneven": scale("labelled", 1, 3, ["A", "Unentschieden", "Z"]),
    "german": scale("labelled", -5, 5, [f"{GERMAN} {letter}" for letter in "abcdefghijk"], cant_tell=True),
    "unbroken": scale("labelled", 1, 5, [letter * 40 for letter in "VWXYZ"], question="W" * 60),
    "bipolar": scale("bipolar", -10, 0, ["W" * 60, GERMAN], cant_tell=True),
    "yes_no": scale("yes_no", 0, 1, [], cant_tell=True),
    "slider": scale("slider", 0, 100, ["W" * 60, GERMAN], cant_tell=True),
}
WINDOWS = [(320, 640), (360, 640), (414, 736), (640, 480), (768, 1024), (1280, 720), (1920, 1080)]
SLIDER = scale("slider", 0, 100)


@pytest.fixture
def rate(live_server, project):
    """Takes a page to the first of two screens with these scales, whose keys are a, b and so on."""

    def rate(page, *scales):
        task = {"attributes": [each | {"key": key} for key, each in zip("abcdefg", scales, strict=False)]}
        study = design.create_task_study(
            "rating", collection=make_images(project, 2), name="", task=task, by=""
        )
        begin(page, live_server.url + opened(study).entry_path)
        at_trial(page, 1, 2)

    return rate


def chosen(page):
    given = "input:checked, input[type=range]:not(.unset)"
    return page.locator(".scale").evaluate_all(
        "(scales, given) => scales.map((scale) => scale.querySelector(given)?.value ?? null)", given
    )


def assert_one_row_of_equal_points(node, count):
    boxes = node.locator(".points input").evaluate_all("""inputs => inputs.map((input) => {
        const { x, y, width, height } = input.getBoundingClientRect();
        return { x, y, width, height };
    })""")
    assert len(boxes) == count
    for before, box in pairwise(boxes):
        assert box["x"] >= before["x"] + before["width"]
        assert box | {"x": 0} == pytest.approx(before | {"x": 0}, abs=0.1)
        assert box["width"] >= 24 and box["height"] >= 44


@pytest.mark.parametrize("name", WORDINGS)
def test_every_point_and_word_is_in_sight_with_equal_targets(page, rate, name):
    attribute = WORDINGS[name]
    rate(page, attribute)
    for width, height in WINDOWS:
        resize(page, width, height)
        assert page.evaluate(CUT_OFF, ".points .point") == [], width
        count = 0 if name == "slider" else attribute["maximum"] - attribute["minimum"] + 1
        assert_one_row_of_equal_points(page.locator(".scale"), count)
        # A long list of words may need the page's own scrolling, but no other.
        resize(page, width, height + 300 * (width < 768))
        assert (
            page.evaluate(CUT_OFF, ".panel, legend, .point, .word, .meanings span, .ends *, .track") == []
        ), width
        assert all(word in page.locator(".scale").inner_text() for word in attribute["anchors"].splitlines())
    resize(page, 320, 640)
    assert_accessible(page)


def test_scales_that_share_a_phone_s_screen_are_whole_too(new_page, rate):
    page = new_page(**PHONE | {"viewport": {"width": 320, "height": 568}})
    rate(page, WORDINGS["seven"], WORDINGS["german"], WORDINGS["bipolar"])
    image = page.locator(".stage img").bounding_box()
    for node, count in zip(page.locator(".scale").all(), [7, 11, 11], strict=True):
        assert_one_row_of_equal_points(node, count)
        node.locator(".points input").last.tap()
    assert page.locator(".panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    assert chosen(page) == ["7", "5", "0"]
    assert page.locator(".stage img").bounding_box() == image


def test_a_number_is_stored_as_typed_or_not_at_all(page, rate):
    rate(page, scale("bipolar", -3, 3), scale("bipolar", 0, 10), scale("labelled", 0, 2, "ABC"))
    for start, typed, expected in [
        (0, "-2", ["-2", None, None]),
        (0, "+210", ["2", "10", None]),
        (0, "-3100", ["-3", "10", "0"]),
        (1, "1", [None, "1", None]),
        (1, "12", [None, None, None]),
        (1, "-2", [None, None, None]),
        (2, "2", [None, None, "2"]),
        (2, "3", [None, None, None]),
        (0, "-4", [None, None, None]),
        (1, "-10", [None, None, None]),
        (0, "2.5", [None, None, None]),
    ]:
        page.locator(".scale").nth(start).locator("input").first.focus()
        page.keyboard.type(typed)
        assert chosen(page) == expected, typed
        if not any(expected):
            expect(page.locator(".keys")).to_contain_text(f"{typed} is not on this scale")
        for node in page.locator(".scale").all():
            node.focus()
            keys(page, "Backspace")
    page.locator(".scale").first.focus()
    keys(page, "Minus", "1", "1", "Enter", "0")
    with page.expect_response("**/trials/2/answer"):
        keys(page, "Enter")
    assert answers("rating") == [{"ratings": {"a": -1, "b": 1, "c": 0}}]


def test_a_digit_too_many_is_no_new_answer_to_the_last_scale(page, rate):
    rate(page, scale("bipolar", 0, 10))
    for typed in ("20", "100", "2,5"):
        page.keyboard.type(typed)
        assert chosen(page) == [None], typed
        expect(page.locator(".keys")).to_contain_text(f"{typed} is not on this scale")
        keys(page, "Backspace")
    keys(page, "2")
    page.wait_for_timeout(1100)
    keys(page, "3")
    assert chosen(page) == ["3"]


def test_the_keys_are_shown_and_go_to_the_scale_last_used(page, rate):
    rate(page, WORDINGS["yes_no"], scale("labelled", -1, 1, "ABC"), scale("slider", 0, 9, cant_tell=True))
    expect(page.locator("kbd")).to_have_text(["0", "1", "?", "-1", "0", "1", "?"])
    expect(page.locator(".keys")).to_have_text("Keys: 0 to 1 choose, Enter goes on.")
    page.get_by_role("radio", name="A", exact=True).click()
    expect(page.locator(".keys")).to_contain_text("-1 to 1")
    keys(page, "1")
    expect(page.get_by_role("slider")).to_be_focused()
    keys(page, "1")
    assert chosen(page) == [None, "1", None]
    keys(page, "?", "1")
    assert chosen(page) == ["1", "1", ""]
    expect(page.get_by_role("radio", name="Yes")).to_be_checked()


def test_other_keyboards_held_keys_and_shortcuts(page, rate):
    rate(page, *[scale("bipolar", -7, 7)] * 4)
    session = page.context.new_cdp_session(page)

    def down(key, code, **more):
        session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code, **more})

    # French: the top row gives other characters, and digits with Shift.
    down("é", "Digit2")
    down("-", "Digit6")
    down("Shift", "ShiftLeft", modifiers=8)
    down("2", "Digit2", modifiers=8)
    down("2", "Digit2", modifiers=8, autoRepeat=True)
    down("3", "Digit3", modifiers=2)
    assert chosen(page) == ["-2", None, None, None]
    down("-", "NumpadSubtract")
    down("5", "Numpad5")
    down("ArrowLeft", "Numpad4", windowsVirtualKeyCode=37)
    down("\N{FULLWIDTH DIGIT SEVEN}", "Digit7")
    down("Enter", "Enter", autoRepeat=True)
    assert chosen(page) == ["-2", "-5", "4", "7"]
    at_trial(page, 1, 2)


def test_a_finger_drags_the_hidden_thumb_from_anywhere_and_scrolling_sets_nothing(new_page, rate):
    page = new_page(**PHONE)
    rate(page, SLIDER)
    slider = page.get_by_role("slider")
    box = slider.bounding_box()

    # Made-up events get no help from the browser's own slider, which is how iOS behaves away from the thumb.
    def touch(type, share):
        where = {"clientX": box["x"] + 13 + share * (box["width"] - 26), "clientY": box["y"] + 20}
        slider.dispatch_event(type, {"pointerType": "touch", "buttons": 1, **where})

    for type, share in [("pointerdown", 0.1), ("pointermove", 0.11), ("pointercancel", 0.11)]:
        touch(type, share)
    assert chosen(page) == [None]
    touch("pointerdown", 0.1)
    touch("pointermove", 0.8)
    assert chosen(page) == ["80"]
    touch("pointerup", 1.2)
    assert chosen(page) == ["100"]
    page.touchscreen.tap(box["x"] + 13 + (box["width"] - 26) / 4, box["y"] + 20)
    with page.expect_response("**/trials/2/answer"):
        press(page, "Next")
    assert answers("rating") == [{"ratings": {"a": 25}}]


def inked(page, selector, rows=None):
    """The share of an element's pixels that stand out from a forced white ground."""
    image = Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("L")
    if rows:
        image = image.crop((0, rows[0], image.width, rows[1]))
    return sum(ImageChops.invert(image).histogram()[100:]) / (image.width * image.height)


def test_forced_colours_show_the_chosen_point_the_slider_and_the_progress(new_page, rate):
    page = new_page(forced_colors="active")
    rate(page, WORDINGS["yes_no"], SLIDER)
    assert inked(page, ".point") < 0.2
    assert inked(page, ".track", rows=(21, 24)) > 0.9
    assert inked(page, ".track", rows=(28, 32)) == 0
    progress = inked(page, "#progress")
    page.get_by_role("radio", name="No", exact=True).click()
    page.get_by_role("slider").click()
    assert inked(page, ".point") > 0.8
    assert inked(page, ".track", rows=(28, 32)) > 0.01
    press(page, "Next")
    at_trial(page, 2, 2)
    assert inked(page, "#progress") > progress + 0.1


def test_forced_colours_show_the_ranks(new_page, live_server, triples):
    page = new_page(forced_colors="active")
    begin(page, live_server.url + open_study(triples).entry_path)
    page.locator(".card").first.click()
    assert inked(page, ".rank") > 0.6
