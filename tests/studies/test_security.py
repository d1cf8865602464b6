import json

import pytest
from django.test import Client
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studies import design
from studies.blocks.markup import render_markdown
from studies.models import Participant
from studies.participation.api import rate_limit
from tests.studies.participation.test_erasure import stored_anywhere
from tests.support.builders import Visitor, opened, rating_study, upload

KEYS = ["answer", "order", "ratings", "exciting", "gap", "age", "comments", "response_ms", "viewing", "input"]
KEYS += ["browser_key", "parameters", "pass", "participant", "PROLIFIC_PID", "ticket", "outcome", "consented"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=[])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


def test_no_request_to_the_participant_api_is_a_server_error(triples):
    study = rating_study(triples, screens=3)
    for kind in ("ranking", "questionnaire", "screening"):
        design.add_block(study, kind, {"collection": triples} if kind == "ranking" else {}, by="")
    visitor = Visitor(opened(study)).enrol()
    entry = [reverse(f"participant-{name}", args=[study.link_key]) for name in ("enrol", "leave")]

    @given(JSON, st.integers(0, 22))
    @settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    def send(value, number):
        enrolment = {"browser_key": visitor.key, "consented": True, "parameters": value}
        replies = [
            visitor.answer(number, value),
            visitor.answer(number, {"order": value, "ratings": value, "gap": value, "age": value}),
            visitor.answer(number, {}, value, viewing=value),
            *(visitor.call("post", url, json.dumps(body)) for url in entry for body in (value, enrolment)),
        ]
        assert {reply.status_code for reply in replies} <= {200, 400, 404}

    send()


def test_a_lecture_hall_gets_in_and_a_flood_from_one_address_waits(study, settings, monkeypatch):
    monkeypatch.setattr(rate_limit.time, "monotonic", lambda: 0)
    monkeypatch.setattr(rate_limit, "_minute", -1)
    assert settings.COGSITE_ARRIVALS_PER_MINUTE >= 2 * 1000
    settings.COGSITE_ARRIVALS_PER_MINUTE = 3
    inside = Visitor(study).enrol()
    assert [Visitor(study).enrol().refused for _ in range(3)] == [None, None, "busy"]
    assert inside.answer_all().finish().status_code == 200
    monkeypatch.setattr(rate_limit.time, "monotonic", lambda: 60)
    assert not Visitor(study).enrol().refused


def test_no_participant_address_is_stored_or_logged(study, caplog):
    caplog.set_level("DEBUG")
    client = Client(REMOTE_ADDR="192.0.2.77", headers={"x-forwarded-for": "192.0.2.77"})
    client.get(study.entry_path)
    body = {"browser_key": "k" * 20, "consented": True}
    token = client.post(reverse("participant-enrol", args=[study.link_key]), body, "application/json").json()[
        "token"
    ]
    client.put(reverse("participant-answer", args=[2]), "junk", headers={"authorization": f"Bearer {token}"})
    assert Participant.objects.count() == 1
    assert stored_anywhere("192.0.2.77") == []
    assert "192.0.2.77" not in caplog.text
    assert token not in caplog.text


def test_large_requests_are_refused_unless_a_researcher_sends_them(study, client, admin):
    large = {"files": upload("large.png", bytes(3_000_000))}
    assert client.post(reverse("admin:login"), large).status_code == 413
    large["files"].seek(0)
    assert admin.post(reverse("admin:studies_collection_add"), large).status_code == 200
    assert admin.post(reverse("admin:studies_collection_add"), CONTENT_LENGTH=str(10**10)).status_code == 413
    assert Visitor(study).enrol().answer(2, {"order": "x" * 400_000}).status_code == 413


def test_guessing_passwords_locks_out_that_address_only(researcher):
    researcher.set_password("the right one")
    researcher.save()

    def log_in(password, address):
        form = {"username": researcher.username, "password": password}
        return Client(REMOTE_ADDR=address).post(reverse("admin:login"), form).status_code

    assert [log_in("a guess", "192.0.2.1") for _ in range(10)] == [200] * 9 + [429]
    assert log_in("the right one", "192.0.2.1") == 429
    assert log_in("the right one", "192.0.2.2") == 302


@pytest.mark.parametrize(
    "text",
    ["<script>x</script>", "[a](javascript:x)", "<a href=x onclick=x>", "![a](https://example.org/a.png)"],
)
def test_markdown_makes_no_script_and_no_request(text):
    html = render_markdown(text)
    assert not any(part in html for part in ("<script", 'href="javascript', "<a href=x", "<img"))


def test_pages_allow_no_inline_or_foreign_script(study, admin):
    for url in (study.entry_path, study.get_absolute_url()):
        policy = admin.get(url)["Content-Security-Policy"]
        assert "default-src 'self'" in policy
        assert "unsafe" not in policy
