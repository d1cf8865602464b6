"""No request of a participant makes more queries in a larger study. Every route must be asked."""

from django.test import Client
from django.urls import reverse

from tests.support.builders import Visitor
from tests.support.query_counts import Call, all_routes, assert_no_more_queries_with_more_data


def test_no_route_makes_more_queries_with_more_data(study, project):
    begun, done = Visitor(study).enrol(), Visitor(study).enrol().answer_all()
    trial = begun.row.trials.filter(block__kind="ranking").earliest("number").number
    for earlier in begun.row.trials.filter(number__lt=trial):
        begun.answer(earlier.number, done.row.trials.get(number=earlier.number).response.answer)

    def call(visitor, method, name, arguments=(), **body):
        options = {"content_type": "application/json", "headers": visitor.headers}
        return Call(method, reverse(f"participant-{name}", args=arguments), body, options=options)

    link = [study.link_key]
    calls = [
        call(begun, "get", "page", link),
        call(begun, "post", "enrol", link, browser_key="new" * 8, consented=True),
        call(begun, "post", "enrol", link, browser_key=begun.key),
        call(begun, "post", "leave", link, outcome="no_consent"),
        call(begun, "post", "screen"),
        call(begun, "get", "image", [trial, 0]),
        call(begun, "put", "answer", [trial], answer={"order": [2, 0, 1]}, response_ms=4000),
        call(begun, "post", "incidents", kind="image_retry", trial_number=trial),
        call(done, "post", "finish"),
        call(done, "post", "withdraw", browser_key=done.key),
    ]
    routes = {route for route, _ in all_routes() if route.startswith(("api/", "s/"))}
    assert {call.route for call in calls} == {route for route in routes if not route.startswith("api/v1/")}
    wanted = {(call.method, call.route) for call in calls}
    assert_no_more_queries_with_more_data(Client(), calls, project, wanted)
