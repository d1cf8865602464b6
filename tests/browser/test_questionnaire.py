import pytest
from playwright.sync_api import expect

from studies import design
from tests.browser.steps import BLOCK_STORAGE, answers, keys, press
from tests.support.builders import opened

# As Safari does.
LIMIT_HISTORY = """
const replace = history.replaceState.bind(history), calls = [];
history.replaceState = (...given) => {
  if (calls.filter((time) => time > Date.now() - 30000).length >= 100) throw new Error("Too many");
  calls.push(Date.now());
  replace(...given);
};
"""
KEPT = "JSON.stringify([history.state, (() => { try { return { ...localStorage }; } catch {} })()])"
COMMENT = "Something private. " * 8


@pytest.fixture(params=["storage", "no storage"])
def filled(request, page, live_server, draft):
    design.move_block(design.add_block(draft, "questionnaire", {}, by=""), -2, by="")
    if request.param == "no storage":
        page.add_init_script(BLOCK_STORAGE + LIMIT_HISTORY)
    page.goto(live_server.url + opened(draft).entry_path)
    press(page, "I agree")
    page.get_by_label("How old").fill("34")
    keys(page, "Enter", "ArrowDown", "Enter")
    page.get_by_label("Is there anything").press_sequentially(COMMENT)
    return page


def test_enter_sends_nothing_and_what_is_unsent_survives_a_reload(filled):
    page = filled
    page.reload()
    expect(page.get_by_label("Is there anything")).to_have_value(COMMENT)
    page.get_by_label("How old").fill("340")
    press(page, "Continue")
    page.get_by_label("How old").press("Backspace")
    assert answers("questionnaire") == []
    with page.expect_response("**/answer"):
        press(page, "Continue")
    assert answers("questionnaire") == [
        {"age": 34, "gender": "man", "vision": None, "colour_blind": None, "comments": COMMENT.strip()}
    ]
    page.wait_for_function(f"() => !{KEPT}.includes('private')")


def test_withdrawing_leaves_no_unsent_text_in_the_browser(filled):
    page = filled
    assert "private" in page.evaluate(KEPT)
    press(page, "Withdraw")
    press(page, "Erase my answers")
    expect(page.get_by_text("You have withdrawn")).to_be_visible()
    assert "private" not in page.evaluate(KEPT)
