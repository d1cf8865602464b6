"""Each kind of block, with pointer and with keyboard."""

import pytest
from playwright.sync_api import expect

from studies import design
from studies.models import Participant, Response, Study, Trial
from tests.browser.steps import PHONE, answers, assert_accessible, at_trial, begin, keys, press
from tests.support.builders import make_images, make_sets, open_study, opened, rating_study

EVERY_FORMAT = ("exciting", "sharp", "moving", "interestingness")
ARROWS = {"up": "Top", "down": "Bottom", "left": "Left", "right": "Right"}
PROLIFIC_ID = "a1" * 12


def finished(page):
    expect(page.locator("#code")).to_be_visible()
    assert_accessible(page)


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_rating_with_pointer_and_keyboard_starts_with_nothing_chosen(new_page, live_server, project, screen):
    page = new_page(**screen)
    begin(page, live_server.url + opened(rating_study(make_images(project, 2), EVERY_FORMAT)).entry_path)
    at_trial(page, 1, 2)
    assert_accessible(page)
    expect(page.locator("input:checked")).to_have_count(0)
    for name in ("Slightly", "5, Sharp", "Can’t tell"):
        page.get_by_role("radio", name=name).click()
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("slider").click()
    press(page, "Next")
    at_trial(page, 2, 2)
    keys(page, "Enter", "Tab", "Space", "ArrowRight", "ArrowRight", "Enter", "4", "1")
    keys(page, "End", "ArrowLeft", "Enter")
    finished(page)
    assert answers("rating") == [
        {"ratings": {"exciting": 2, "sharp": 5, "moving": None, "interestingness": 50}},
        {"ratings": {"exciting": 3, "sharp": 4, "moving": 1, "interestingness": 99}},
    ]


def test_a_fixed_exposure_hides_the_image_and_records_the_time_achieved(page, live_server, project):
    # No whole number of frames, so the time achieved cannot be the time asked for.
    study = opened(rating_study(make_images(project, 1), exposure_ms=708))
    begin(page, live_server.url + study.entry_path)
    image = page.get_by_alt_text("The picture to rate")
    expect(page.get_by_role("radio").first).to_be_disabled()
    expect(page.get_by_role("radio").first).to_be_enabled()
    expect(image).to_be_hidden()
    keys(page, "1", "Enter")
    finished(page)
    response = Response.objects.get(trial__block__kind="rating")
    assert 500 < response.viewing["exposure_ms"] < response.response_ms + 100
    assert response.viewing["exposure_ms"] != 708
    assert response.viewing["viewport_width"] == page.viewport_size["width"]
    assert response.viewing["image_height"] > 300


def test_a_change_of_attribute_is_announced_and_focus_losses_are_counted(page, live_server, project):
    study = opened(rating_study(make_images(project, 1), ("exciting", "sharp"), arrangement="separate"))
    begin(page, live_server.url + study.entry_path)
    for number in (1, 2):
        expect(page.get_by_text("The question for the next pictures")).to_be_visible()
        press(page, "Continue")
        at_trial(page, number, 2)
        page.evaluate("dispatchEvent(new Event('blur'))")
        keys(page, "3", "Enter")
    finished(page)
    assert [
        each.viewing["focus_losses"] for each in Response.objects.filter(trial__block__kind="rating")
    ] == [1, 1]


def test_practice_gives_feedback_and_a_pair_takes_one_click_or_key(page, live_server, project):
    pairs = make_sets(project, 3, conditions=["a", "b"])
    study = open_study(pairs)
    design.add_example(
        study.blocks.last(), kind="practice", stimulus=pairs.stimuli.first(), feedback="It is <b>", by=""
    )
    begin(page, live_server.url + study.entry_path)
    expect(page.locator(".card")).to_have_count(2)
    expect(page.locator("#count")).to_have_text("Practice 1 of 1")
    assert_accessible(page)
    page.locator(".card").nth(1 - Trial.objects.get(kind="practice").plan["expected"]).click()
    expect(page.get_by_role("heading", name="Not quite")).to_be_visible()
    expect(page.get_by_text("It is <b>")).to_be_visible()
    assert_accessible(page)
    press(page, "Continue")
    expect(page.get_by_text("The practice is over")).to_be_visible()
    keys(page, "Tab", "Enter")
    at_trial(page, 1, 2)
    page.locator(".card").nth(1).click()
    at_trial(page, 2, 2)
    keys(page, "a")
    finished(page)
    assert answers("ranking")[1:] == [{"order": [1, 0]}, {"order": [0, 1]}]
    assert [trial.plan["set"] for trial in Trial.objects.filter(block__kind="ranking")].count("scene 0") == 1


def test_a_rating_practice_names_the_expected_answer(page, live_server, project):
    images = make_images(project, 2)
    study = rating_study(images)
    example = {"stimulus": images.stimuli.first(), "attribute": "exciting", "lowest": 4, "highest": 5}
    design.add_example(study.blocks.last(), kind="practice", by="", **example)
    begin(page, live_server.url + opened(study).entry_path)
    page.get_by_role("radio", name="Very").click()
    press(page, "Next")
    expect(page.get_by_role("heading", name="That’s right")).to_be_visible()
    expect(page.get_by_text("Expected answer: Very")).to_be_visible()


def test_questionnaire_and_debriefing_in_another_language(page, live_server, project):
    study = rating_study(make_images(project, 1))
    design.add_block(study, "questionnaire", {}, by="")
    design.add_block(study, "debriefing", {"text": "Es ging um **Farben**."}, by="")
    Study.objects.update(language="de")
    page.goto(live_server.url + opened(study).entry_path)
    expect(page.locator("html")).to_have_attribute("lang", "de")
    for name in ("Ich stimme zu", "Weiter"):
        expect(page.get_by_role("button", name=name)).to_be_visible()
        assert_accessible(page)
        keys(page, "Tab", "Enter")
    page.get_by_role("radio").first.click()
    press(page, "Weiter")
    expect(page.get_by_label("Wie alt")).to_be_visible()
    assert_accessible(page)
    keys(page, "Tab", "3", "4", "Tab", "ArrowDown")
    page.get_by_label("Eingeschränkt").click()
    page.get_by_label("Möchten Sie").fill("Zwei\nZeilen 清晰")
    press(page, "Weiter")
    finished(page)
    expect(page.locator("strong")).to_have_text("Farben")
    assert answers("questionnaire") == [
        {
            "age": 34,
            "gender": "man",
            "vision": "impaired",
            "colour_blind": None,
            "comments": "Zwei\nZeilen 清晰",
        }
    ]


@pytest.mark.parametrize("sees", [True, False])
def test_plates_with_pointer_and_keyboard_decide_who_goes_on(page, live_server, draft, sees):
    design.add_block(draft, "screening", {"colour_vision": False}, by="")
    begin(page, live_server.url + opened(draft).entry_path)
    for number, trial in enumerate(Trial.objects.filter(block__kind="screening").order_by("number"), start=1):
        at_trial(page, number, 4)
        if number == 1:
            assert_accessible(page)
        if number % 2:
            press(page, ARROWS[trial.plan["gap"]] if sees else "I see no ring")
        else:
            keys(page, f"Arrow{trial.plan['gap'].capitalize()}")
    for _ in range(2):
        expect(page.get_by_role("heading", level=1)).to_have_text(
            "What to do" if sees else "The study ends here"
        )
        page.reload()
    assert Participant.objects.get().status == ("in_progress" if sees else "screened_out")


def test_device_and_window_are_checked_before_consent(new_page, live_server, draft):
    design.add_block(draft, "screening", {"devices": ["computer", "tablet"], "min_width": 900}, by="")
    codes = {"completed": "DONE", "incompatible_device": "DEVICE"}
    design.set_recruitment(draft, "prolific", codes, by="")
    link = f"{live_server.url}{opened(draft).entry_path}?PROLIFIC_PID={PROLIFIC_ID}"
    phone = new_page(**PHONE)
    phone.goto(link)
    expect(phone.get_by_text("on a computer or a tablet")).to_be_visible()
    assert_accessible(phone)
    press(phone, "Leave the study")
    expect(phone.locator("#code")).to_have_text("DEVICE")
    narrow = new_page(viewport={"width": 700, "height": 700})
    narrow.goto(link)
    expect(narrow.get_by_text("Your window is too small")).to_be_visible()
    narrow.set_viewport_size({"width": 1000, "height": 700})
    expect(narrow.get_by_role("button", name="I agree")).to_be_visible()
    assert not Participant.objects.exists()


def test_a_missing_id_is_asked_for_and_the_end_leads_back_to_prolific(page, live_server, project):
    study = rating_study(make_images(project, 1))
    design.set_recruitment(study, "prolific", {"completed": "DONE"}, by="")
    page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="A stand-in"))
    page.goto(live_server.url + opened(study).entry_path)
    page.get_by_label("Enter your Prolific ID").fill("typo")
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Enter your Prolific ID").fill(PROLIFIC_ID)
    keys(page, "Enter")
    press(page, "I agree")
    expect(page.get_by_text("What to do")).to_be_visible()
    page.reload()
    press(page, "Continue")
    page.get_by_role("radio").first.click()
    press(page, "Next")
    expect(page.get_by_role("link", name="Return to Prolific")).to_be_visible()
    page.wait_for_url("https://app.prolific.com/submissions/complete?cc=DONE")
    assert Participant.objects.get().external_id == PROLIFIC_ID


def test_a_participant_withdraws_in_the_middle(page, live_server, study):
    begin(page, live_server.url + study.entry_path)
    at_trial(page, 1, 4)
    assert_accessible(page)
    press(page, "Withdraw")
    assert_accessible(page)
    press(page, "Erase my answers")
    expect(page.get_by_text("You have withdrawn")).to_be_visible()
    assert not Participant.objects.exists()


def test_a_page_loads_its_own_kinds_and_any_that_were_added_while_it_was_open(page, live_server, study):
    fetched = []
    page.on(
        "request", lambda request: "/tasks/" in request.url and fetched.append(request.url.split("/")[-1])
    )
    page.goto(live_server.url + study.entry_path)
    expect(page.get_by_role("button", name="I agree")).to_be_visible()
    assert sorted(fetched) == ["instructions.js", "ranking.js"]
    design.move_block(design.add_block(study, "questionnaire", {}, by=""), -2, by="")
    press(page, "I agree")
    expect(page.get_by_role("heading")).to_have_text("About you")
