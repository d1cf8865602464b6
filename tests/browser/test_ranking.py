from collections import Counter

import pytest
from playwright.sync_api import expect

from studies.models import Incident, Participant, Response
from tests.browser.steps import (
    BLOCK_STORAGE,
    CUT_OFF,
    PHONE,
    at_trial,
    begin,
    keys,
    press,
    rank,
    rank_trials,
    resize,
)
from tests.support.builders import make_sets, open_study

ANSWERS = "**/answer"


@pytest.fixture
def link(live_server, study):
    return live_server.url + study.entry_path


def rankings():
    return Response.objects.filter(trial__block__kind="ranking").order_by("trial__number")


def test_pointer_keyboard_and_undo_all_give_the_order_chosen(page, link):
    begin(page, link)
    at_trial(page, 1, 4)
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.keyboard.press("Enter")
    page.locator(".card").nth(0).click()
    press(page, "Undo")
    rank(page, 2, 1)
    at_trial(page, 2, 4)
    for key in ("a", "Backspace", "b", "3", "Enter"):
        page.keyboard.press(key)
    at_trial(page, 3, 4)
    for key in ("Tab", "Space", "Tab", "Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    rank_trials(page, [4], 4)
    expect(page.locator("#code")).to_have_text(Participant.objects.get().completion_code)
    assert [response.answer["order"] for response in rankings()] == [
        [2, 1, 0],
        [1, 2, 0],
        [0, 2, 1],
        [0, 1, 2],
    ]
    assert [response.viewing["input"] for response in rankings()] == [
        "mouse",
        "keyboard",
        "keyboard",
        "mouse",
    ]


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("screen", [{}, PHONE, PHONE | {"viewport": {"width": 720, "height": 340}}])
def test_images_are_equal_and_all_on_screen(new_page, live_server, project, size, screen):
    study = open_study(make_sets(project, 2, conditions="abcdefgh"[:size], size=(400, 300)))
    page = new_page(**screen)
    begin(page, live_server.url + study.entry_path)
    at_trial(page, 1, 2)

    def boxes():
        return [image.bounding_box() for image in page.locator(".card img").all()]

    before = boxes()
    assert len({(box["width"], box["height"]) for box in before}) == 1
    assert before[0]["width"] / before[0]["height"] == pytest.approx(4 / 3, rel=0.03)
    window = page.viewport_size
    for box in before:
        assert 0 <= box["x"] <= window["width"] - box["width"]
        assert 0 <= box["y"] <= window["height"] - box["height"]
    assert size * before[0]["width"] * before[0]["height"] > 0.28 * window["width"] * window["height"]
    for position in range(size - 1):
        card = page.locator(".card").nth(position)
        card.tap() if screen else card.click()
    if size > 2:
        assert boxes() == before
        press(page, "Next")
    at_trial(page, 2, 2)


@pytest.mark.parametrize("blocked", [False, True])
def test_a_reload_resumes_and_unsent_answers_are_not_lost(page, link, blocked):
    if blocked:
        page.add_init_script(BLOCK_STORAGE)
    page.route(ANSWERS, lambda route: route.abort())
    begin(page, link)
    rank_trials(page, [1, 2], 4)
    at_trial(page, 3, 4)
    page.reload()
    rank_trials(page, [3, 4], 4)
    expect(page.get_by_text("No connection")).to_be_visible()
    expect(page.locator("#code")).to_have_count(0)
    assert not Response.objects.exists()
    page.unroute(ANSWERS)
    code = page.locator("#code").inner_text()
    assert rankings().count() == 4
    assert Participant.objects.get().incidents.get().kind == "resumed"
    page.reload()
    expect(page.locator("#code")).to_have_text(code)
    assert page.context.cookies() == []


def test_a_truncated_image_is_fetched_again_and_logged(page, link):
    def cut_short(route):
        route.fulfill(body=route.fetch().body()[:-20], content_type="image/jpeg")

    page.route("**/trials/2/images/1", cut_short)
    begin(page, link)
    expect(page.get_by_text("No connection")).to_be_visible()
    expect(page.locator(".card")).to_have_count(0)
    page.unroute("**/trials/2/images/1")
    at_trial(page, 1, 4)
    assert Incident.objects.values_list("kind", "trial_number").get() == ("image_retry", 2)


def test_images_are_fetched_once_and_ahead_and_only_from_this_site(page, link, live_server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with page.expect_request("**/trials/5/images/2"):
        begin(page, link)
    rank_trials(page, [1, 2, 3, 4], 4)
    assert list(Counter(url for url in requested if "/images/" in url).values()) == [1] * 12
    assert all(url.removeprefix("blob:").startswith(live_server.url) for url in requested)


def test_the_clock_starts_when_the_images_are_painted(page, link):
    held = []
    page.route("**/trials/2/images/0", lambda route: held.append(route))
    begin(page, link)
    expect(page.get_by_text("Loading")).to_be_visible()
    page.wait_for_timeout(500)
    released = page.evaluate("performance.now()")
    held[0].continue_()
    at_trial(page, 1, 4)
    page.wait_for_timeout(300)
    with page.expect_response("**/trials/2/answer"):
        rank(page, 0, 1)
    assert 300 < rankings().get().response_ms < page.evaluate("performance.now()") - released


def test_declining_stores_nothing(page, link):
    page.goto(link)
    press(page, "I do not agree")
    expect(page.get_by_text("You have not taken part")).to_be_visible()
    assert not Participant.objects.exists()


def test_a_second_tab_takes_over_and_its_first_trial_is_marked(page, link):
    begin(page, link)
    at_trial(page, 1, 4)
    second = page.context.new_page()
    second.goto(link)
    expect(page.get_by_text("The study is open somewhere else")).to_be_visible()
    for key in ("a", "b", "Enter"):
        page.keyboard.press(key)
    rank_trials(second, [1, 2, 3, 4], 4)
    expect(second.locator("#code")).to_be_visible()
    assert [response.viewing.get("resumed") for response in rankings()] == [True, None, None, None]


@pytest.mark.parametrize("size", [3, 8])
def test_rank_words_of_any_length_are_shown_whole_and_move_no_image(page, live_server, project, size):
    words = {"first_label": "W" * 40, "last_label": "am allerschwierigsten wiederzuerkennende"}
    study = open_study(make_sets(project, 2, conditions="abcdefgh"[:size]), words)
    begin(page, live_server.url + study.entry_path)
    at_trial(page, 1, 2)
    for width, height in [(320, 568), (720, 340), (1920, 1000)]:
        resize(page, width, height)
        before = page.locator(".card img").first.bounding_box()
        for letter in "abcdefg"[: size - 1]:
            assert page.evaluate(CUT_OFF, ".rank, .meanings span, .prompt span") == []
            keys(page, letter)
        assert page.evaluate(CUT_OFF, ".rank, .meanings span, .button") == []
        assert all(word in page.locator(".task").inner_text() for word in words.values())
        assert page.locator(".card img").first.bounding_box() == before
        keys(page, *["Backspace"] * (size - 1))
