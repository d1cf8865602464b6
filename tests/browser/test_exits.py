"""Every way out of a study, followed to a stand-in for the platform's site."""

import re

import pytest
from playwright.sync_api import expect

from studies import design
from studies.models import Participant
from studies.recruitment import PLATFORMS, sona
from tests.browser.steps import assert_accessible, follow, press
from tests.studies.test_quality import wrong_on_checks
from tests.studies.test_recruitment import GRANTED, NOT_GRANTED, stand_in  # noqa: F401
from tests.support.builders import Visitor, make_sets, open_study, run_jobs

PROLIFIC, CONNECT = "https://app.prolific.com/submissions", "https://connect.cloudresearch.com/"
SONA = "https://school.sona-systems.com/"
CREDIT = f"{SONA}webstudy_credit.aspx?experiment_id=1&credit_token=T&survey_code="
RETURN, WRITE = "return or cancel your place", "message about your payment"
CODES = ("completed", "failed_attention", "screened_out", "no_consent", "incompatible_device")
EARLY = ("no_consent", "incompatible_device", "withdrawn", "paused", "closed")

# A platform's settings, and for each way out where it leads and what the page advises.
CASES = {
    "prolific": (
        {outcome: outcome.upper() for outcome in CODES},
        dict.fromkeys(EARLY, (PROLIFIC, RETURN))
        | {outcome: (f"{PROLIFIC}/complete?cc={outcome.upper()}", "") for outcome in CODES},
    ),
    "prolific, one code": (
        {"completed": "DONE"},
        {
            "failed_attention": (f"{PROLIFIC}/complete?cc=DONE", ""),
            "screened_out": (PROLIFIC, WRITE),
            "no_consent": (PROLIFIC, RETURN),
            "incompatible_device": (PROLIFIC, RETURN),
        },
    ),
    "connect": (
        {"finish_url": f"{CONNECT}done", "partial_url": f"{CONNECT}partial"},
        {"completed": (f"{CONNECT}done", "")}
        | dict.fromkeys(["failed_attention", "screened_out"], (f"{CONNECT}partial", ""))
        | dict.fromkeys(EARLY, (CONNECT, RETURN)),
    ),
    "connect, no partial completes": (
        {"finish_url": f"{CONNECT}done"},
        {"failed_attention": (f"{CONNECT}done", ""), "screened_out": (CONNECT, WRITE)},
    ),
    "sona": (
        {"completion_url": f"{CREDIT}XXXX"},
        dict.fromkeys(["completed", "failed_attention"], (SONA, ""))
        | {"no_credit": (f"{CREDIT}102", ""), "screened_out": (SONA, WRITE)}
        | dict.fromkeys(EARLY, (SONA, RETURN)),
    ),
}
ANSWERS = {
    "completed": lambda trial: None,
    "no_credit": lambda trial: None,
    "failed_attention": wrong_on_checks,
    "screened_out": lambda trial: trial.block.kind == "screening" and {"gap": "unseen"},
}


@pytest.fixture
def credit_server(stand_in, monkeypatch):  # noqa: F811
    """The server's own call goes to the stand-in, and the browser's address stays as it is."""
    real_url = sona._url
    monkeypatch.setattr(
        sona, "_url", lambda who, path: real_url(who, path).replace(f"{SONA}services", stand_in.url)
    )
    return stand_in


@pytest.mark.parametrize("case", CASES)
def test_each_way_out_leads_back(page, live_server, project, credit_server, case):
    platform, (settings, exits) = PLATFORMS[case.partition(",")[0]], CASES[case]
    study = open_study(make_sets(project, 1), {"attention_checks": 2})
    design.add_block(study, "screening", {"colour_vision": False, "min_width": 600}, by="")
    design.set_recruitment(
        study, platform.key, dict.fromkeys(platform.form.base_fields, "") | settings, by=""
    )
    page.route(re.compile("^https://"), lambda route: route.fulfill(body=f"Stand-in for {route.request.url}"))
    for number, (way, (address, advice)) in enumerate(exits.items(), start=100):
        who = {platform.parameter: f"{number:024}" if platform.key == "prolific" else str(number)}
        design.set_state(study, way if way in ("paused", "closed") else "open", by="")
        page.set_viewport_size({"width": 360 if way == "incompatible_device" else 800, "height": 700})
        if way in ANSWERS:
            credit_server.replies = [(200, NOT_GRANTED if way == "no_credit" else GRANTED)]
            Visitor(study, **who).enrol().answer_all(ANSWERS[way])
        elif way == "withdrawn":
            Visitor(study, **who).enrol().withdraw()
        page.goto(f"{live_server.url}{study.entry_path}?{platform.parameter}={who[platform.parameter]}")
        if way == "no_consent":
            press(page, "I do not agree")
        elif way == "incompatible_device":
            press(page, "Leave the study")
        elif platform.key == "sona" and way in ("completed", "failed_attention", "no_credit"):
            expect(page.get_by_text("being granted")).to_be_visible()
            run_jobs()
            assert credit_server.paths[-1].endswith(f"survey_code={number}")
        expect(page.get_by_role("link", name=f"Return to {platform.label}")).to_be_visible()
        text = page.locator("#screen").inner_text()
        assert [words for words in (RETURN, WRITE) if words in text] == [advice] * bool(advice), way
        if way in ANSWERS:
            assert "".join(page.locator("#code").all_inner_texts()) == Participant.objects.last().code_given
        if way == "closed":
            assert_accessible(page)
        follow(page, f"Return to {platform.label}")
        expect(page.locator("body")).to_have_text(f"Stand-in for {address}")
