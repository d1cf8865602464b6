import io
import json

import pytest
from PIL import Image

from studies.models import Response
from tests.support.builders import COLOURS, TRIPLE, Visitor, exported


@pytest.fixture
def visitor(study):
    return Visitor(study).enrol()


def condition_of(reply):
    pixel = Image.open(io.BytesIO(reply.content)).getpixel((5, 5))
    return min(COLOURS, key=lambda name: sum(abs(a - b) for a, b in zip(COLOURS[name], pixel, strict=True)))


def test_the_export_names_the_images_that_were_really_shown_and_chosen(visitor, study):
    shown = [condition_of(visitor.image(2, position)) for position in range(3)]
    visitor.answer(2, {"order": [2, 0, 1]})
    (row,) = exported(study, "responses.csv")
    assert [row[f"shown_{position}"] for position in (1, 2, 3)] == shown
    assert [row["first"], row["second"], row["third"]] == [shown[2], shown[0], shown[1]]


def test_a_repeated_answer_is_acknowledged_and_the_first_stands(visitor):
    orders = [[0, 1, 2], [0, 1, 2], [2, 1, 0]]
    assert [visitor.answer(2, {"order": order}).json()["stored"] for order in orders] == [True, True, False]
    assert Response.objects.get().answer == {"order": [0, 1, 2]}


@pytest.mark.parametrize("order", [None, [], [0, 1], [0, 1, 1], [0, 1, 3], [0, True, 2], ["0", 1, 2], "012"])
def test_an_untouched_or_impossible_order_is_refused(visitor, order):
    assert visitor.answer(2, {"order": order}).status_code == 400
    assert not Response.objects.exists()


@pytest.mark.parametrize("response_ms", [-1, "NaN", float("nan"), float("inf"), None, 1e300])
def test_an_impossible_time_is_refused(visitor, response_ms):
    assert visitor.answer(2, {"order": [0, 1, 2]}, response_ms).status_code == 400


def test_the_code_leaves_the_server_only_after_every_answer(visitor):
    code = visitor.row.completion_code
    assert code not in json.dumps(visitor.session)
    early = visitor.finish()
    assert early.status_code == 400
    assert code not in early.text
    assert visitor.answer_all().finish().json()["code"] == code


def test_finishing_twice_finishes_once(visitor):
    first = visitor.answer_all().finish().json()
    finished_at = visitor.row.finished_at
    assert visitor.finish().json() == first
    assert visitor.row.finished_at == finished_at


def test_a_token_opens_only_its_own_trials(visitor, study):
    other = Visitor(study).enrol()
    other.answer(2, {"order": [0, 1, 2]})
    assert Response.objects.get().trial.participant == other.row
    visitor.session["token"] = "unknown"
    assert visitor.image(2, 0).status_code == visitor.answer(2, {}).status_code == 404
    assert other.image(2, 3).status_code == other.image(10**30, 0).status_code == 404
    assert other.call("get", "/admin/studies/study/").status_code == 302


def test_nothing_sent_to_the_browser_tells_the_conditions_apart(visitor, study, client):
    sent = json.dumps(visitor.session) + client.get(study.entry_path).text
    assert not [word for word in (*TRIPLE, "scene", ".png", study.name) if word in sent]
    replies = [visitor.image(2, position) for position in range(3)]
    headers = [{key: value for key, value in reply.items() if key != "Content-Length"} for reply in replies]
    assert headers[0] == headers[1] == headers[2]
    assert not any(reply.cookies for reply in replies)
