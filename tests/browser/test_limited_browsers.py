"""Browsers that are old, or that refuse the page something."""

import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from playwright.sync_api import expect

from studies import design
from studies.models import Participant, Study
from tests.browser.steps import assert_accessible, at_trial, begin, press, rank_trials
from tests.support.builders import opened

AGES = {
    "Chrome 91": lambda page: page.add_init_script("delete Array.prototype.at"),
    "Firefox 97": lambda page: page.add_init_script("delete HTMLDialogElement.prototype.showModal"),
    "cannot parse": lambda page: page.route(
        "**/runner.js", lambda route: route.fulfill(body="a ?! b", content_type="text/javascript")
    ),
    "cannot parse a task": lambda page: page.route(
        "**/ranking.js", lambda route: route.fulfill(body="a ?! b", content_type="text/javascript")
    ),
}


@pytest.mark.parametrize("age", AGES)
def test_an_old_browser_is_turned_away_before_consent_with_the_way_back(page, live_server, draft, age):
    design.set_recruitment(draft, "prolific", {"completed": "DONE", "incompatible_device": "OLD"}, by="")
    Study.objects.update(language="de")
    AGES[age](page)
    page.goto(f"{live_server.url}{opened(draft).entry_path}?PROLIFIC_PID={'a1' * 12}")
    expect(page.get_by_role("heading")).to_have_text("Ihr Browser ist zu alt für diese Studie")
    press(page, "Studie verlassen")
    expect(page.locator("#code")).to_have_text("OLD")
    expect(page.get_by_role("link", name="Zurück zu Prolific")).to_have_attribute(
        "href", re.compile("cc=OLD$")
    )
    assert not Participant.objects.exists()


def test_without_a_code_for_that_they_are_told_what_to_do(page, live_server, draft):
    design.set_recruitment(draft, "prolific", {"completed": "DONE", "incompatible_device": ""}, by="")
    AGES["Chrome 91"](page)
    page.goto(f"{live_server.url}{opened(draft).entry_path}?PROLIFIC_PID={'a1' * 12}")
    press(page, "Leave the study")
    expect(page.get_by_text("go back to Prolific and return")).to_be_visible()


def test_the_script_that_turns_them_away_has_none_of_the_usual_newer_syntax():
    code = re.sub(
        r"""'[^'\n]*'|"[^"\n]*"|//.*|/\*[\s\S]*?\*/""",
        "_",
        Path(finders.find("participant/gate.js")).read_text(),
    )
    assert re.findall(r"=>|`|\?[.?]|\.\.\.|,\s*\)|catch \{|\b(?:const|let|async|class|of)\b", code) == []


@pytest.mark.parametrize("script", ["runner.js", "tasks/ranking.js", "layout.js"])
def test_a_script_that_does_not_arrive_leaves_a_message(page, live_server, study, script):
    page.route(f"**/{script}", lambda route: route.abort())
    page.goto(live_server.url + study.entry_path)
    expect(page.get_by_text("Please reload this page")).to_be_visible()
    assert_accessible(page)


def test_the_oldest_safari_with_channels_blocked_finishes(page, live_server, study):
    page.add_init_script("""
        delete AbortSignal.timeout;
        window.BroadcastChannel = class { constructor() { throw new DOMException("", "SecurityError"); } };
    """)
    begin(page, live_server.url + study.entry_path)
    rank_trials(page, [1, 2, 3, 4], 4)
    expect(page.locator("#code")).to_be_visible()


def test_unsent_answers_survive_a_reload_when_the_storage_has_filled_up(page, live_server, study):
    page.route("**/answer", lambda route: route.abort())
    begin(page, live_server.url + study.entry_path)
    at_trial(page, 1, 4)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full'); }; }")
    rank_trials(page, [1, 2], 4)
    at_trial(page, 3, 4)
    page.reload()
    at_trial(page, 3, 4)


def test_the_browser_is_told_not_to_translate(page, live_server, study):
    page.goto(live_server.url + study.entry_path)
    assert page.locator(".prose").evaluate("node => node.translate") is False
    expect(page.locator("meta[name=google]")).to_have_attribute("content", "notranslate")
