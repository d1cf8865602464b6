"""A request for every route and method of the REST API and the participant API."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.pages_rows import MARK, Rows
from benchmarks.pages_timing import Request
from cogsite import samples
from studies.models import Participant, Response

LISTS = {
    "projects": ("attributes", "collections", "runs", "studies", "imports", "analyses"),
    "collections": ("uploads", "sets", "images", "progress", "zip"),
    "runs": ("progress",),
    "studies": ("blocks", "rules", "readiness", "counts", "analyses", "archive", "tests"),
    "blocks": ("examples",),
    "analyses": ("progress",),
    "images": ("file",),
}


def api_requests(rows: Rows, token: str) -> Iterator[Request]:
    for request in (*_reading(rows), *_writing(rows)):
        yield replace(request, url=f"/api/v1/{request.url}", token=token)


def _reading(rows: Rows) -> Iterator[Request]:
    subjects = {
        "projects": rows.project,
        "attributes": rows.attribute,
        "collections": rows.revised,
        "sets": rows.image.set,
        "images": rows.image,
        "runs": rows.run,
        "studies": rows.ranking,
        "blocks": rows.block,
        "examples": rows.example,
        "analyses": rows.report,
    }
    yield Request("GET", "schema")
    yield Request("GET", "projects")
    yield Request("GET", "nothing", status=404)
    for kind, row in subjects.items():
        yield Request("GET", f"{kind}/{row.pk}")
        yield from (Request("GET", f"{kind}/{row.pk}/{part}") for part in LISTS.get(kind, ()))
    yield Request("GET", f"collections/{rows.revised.pk}/images?page_size=1000", case="1,000")
    draft = f"studies/{rows.draft.pk}"
    yield Request("GET", f"{draft}/readiness", case="draft")
    yield Request("GET", f"{draft}/archive", case="draft")
    yield Request("GET", f"{draft}/simulation", before=rows.simulate)
    yield Request("GET", f"studies/{rows.ranking.pk}/exports/all.zip")
    yield Request("GET", f"analyses/{rows.report.pk}/files/responses.csv")


def _writing(rows: Rows) -> Iterator[Request]:
    def call(method: str, url: str, status: int = 200, /, **data: Any) -> Request:
        return Request(method, url, data, status)

    project, draft, study = (
        f"projects/{rows.project.pk}",
        f"studies/{rows.draft.pk}",
        f"studies/{rows.ranking.pk}",
    )
    yield call("POST", "projects", 201, name="Another")
    yield call("PATCH", project, name="Renamed")
    yield call("POST", f"{project}/attributes", 201, **rows.attribute.snapshot() | {"key": "another"})
    yield call("PATCH", f"attributes/{rows.attribute.pk}", question="Reworded?")
    yield call("POST", f"{project}/collections", 201, name="Another")
    yield call(
        "POST", f"collections/{rows.photographs.pk}/uploads", 202, files=next(samples.photographs())[0]
    )
    yield call("PATCH", f"sets/{rows.image.set_id}", dropped=True)
    yield call("PATCH", f"images/{rows.photograph.pk}", dropped=True)
    spare = rows.result.stimulus
    yield call("PATCH", f"collections/{rows.revised.pk}", name="Renamed")
    yield call("POST", f"images/{spare.pk}/replacement", 202, file=next(samples.photographs())[0])
    yield call("DELETE", f"images/{spare.pk}", 204)
    yield call("DELETE", f"sets/{spare.set_id}", 204)
    yield call("POST", f"{project}/runs", 202, source=rows.photographs.pk)
    for subject in (f"collections/{rows.revised.pk}", f"runs/{rows.run.pk}"):
        yield Request("POST", f"{subject}/cancel", before=rows.unfinish_run)
        yield Request("POST", f"{subject}/retry", before=rows.cancel_run)
    yield call("POST", f"{project}/studies", 201, name="Another")
    yield call("POST", f"{project}/imports", 202, archive=rows.inputs / "study.zip")
    yield call("PATCH", study, target=100_000)
    yield call("POST", f"{study}/tests", 201, participant=rows.participant.code, reason="A colleague")
    yield Request("GET", f"tests/{MARK}", before=rows.mark_a_test)
    yield Request("DELETE", f"tests/{MARK}", status=204, before=rows.mark_a_test)
    yield call("POST", f"{study}/clone", 201)
    yield call("POST", f"{study}/analyses", 202)
    yield call("POST", f"analyses/{rows.report.pk}/cancel")
    yield Request("POST", f"analyses/{rows.report.pk}/retry", before=rows.fail_report)
    yield call("POST", f"{draft}/blocks", 201, kind="questionnaire")
    yield call("PATCH", f"{draft}/rules", fastest_ms=450)
    yield call("PUT", f"{draft}/recruitment", platform="link")
    yield call("PUT", f"{draft}/state", state="open")
    yield call("POST", f"{draft}/simulation", 202)
    yield call("PATCH", f"blocks/{rows.block.pk}", settings={"title": "Reworded"})
    yield call("DELETE", f"blocks/{rows.block.pk}", 204)
    yield call("POST", f"blocks/{rows.block.pk}/examples", 201, image=rows.image.pk, kind="practice")
    yield call("DELETE", f"examples/{rows.example.pk}", 204)


def participant_requests(rows: Rows) -> Iterator[Request]:
    person, link_key = rows.participant, rows.ranking.link_key
    last = person.trials.latest("number")

    def go_back_to_the_end() -> None:
        Participant.objects.filter(pk=person.pk).update(state=Participant.State.STARTED, finished_at=None)

    def go_back_to_the_last_trial() -> None:
        go_back_to_the_end()
        Response.objects.filter(trial=last).delete()

    def call(method: str, path: str, before: Any = None, /, **data: Any) -> Request:
        return Request(method, f"/api/participant/{path}", data, before=before, token=person.token)

    yield Request("GET", f"/s/{link_key}/")
    yield call("POST", f"studies/{link_key}/enrol", browser_key="new" * 8, consented=True)
    first = call(
        "POST", f"studies/{rows.draft.link_key}/enrol", rows.open_draft, browser_key="new" * 8, consented=True
    )
    yield replace(first, case="the first, who freezes the study")
    yield call("POST", f"studies/{link_key}/leave", outcome="no_consent")
    yield call("POST", "screen", go_back_to_the_last_trial)
    yield call("GET", f"trials/{last.number}/images/0", go_back_to_the_last_trial)
    answer = {"answer": {"order": [2, 0, 1]}, "response_ms": 4000}
    yield call("PUT", f"trials/{last.number}/answer", go_back_to_the_last_trial, **answer)
    yield call("POST", "incidents", kind="image_retry", trial_number=1)
    yield call("POST", "finish", go_back_to_the_end)
    yield call("POST", "withdraw", browser_key=person.browser_key)
