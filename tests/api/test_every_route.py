"""Walks the schema, so that a new route is checked as soon as it exists."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from analysis.models import Analysis
from cogsite.api.urls import urlpatterns
from cogsite.jobs.models import Job
from revision.runs import start_run
from studies import design
from studies.copying.imports import start_import
from studies.models import Collection
from studies.participation import marked_visits
from studies.participation.rehearsal import start_simulation
from studies.projects.access import Role, create_project
from studies.stimuli.uploads.importing import start_upload
from studies.storage import files
from tests.support.builders import Visitor, make_sets, opened, picture, run_jobs, upload
from tests.support.query_counts import Call, assert_no_more_queries_with_more_data

OWN_PROJECTS = "/api/v1/projects"


@pytest.fixture
def routes(anonymous, api, draft, project, triples):
    """(method, URL, operation) for each operation, with the ids of rows that exist."""
    photographs = Collection(project=project, name="Photographs")
    for seed in range(2):
        start_upload(collection=photographs, uploaded=[("a.png", upload("a.png", picture(seed)))])
    run_jobs()
    block = draft.blocks.get(kind="ranking")
    for _ in range(2):
        design.add_example(block, kind="practice", stimulus=triples.stimuli.first(), by="")
        start_import(
            project=project, archive=upload("a", api.ok("get", f"studies/{draft.pk}/archive")), by=""
        )
        run = start_run(source=photographs)
        job = start_simulation(study=draft, participants=1, by="")
        with files.storing(project.pk) as store:
            results = {"codebook.csv": store(b"a,b", ".csv")}
        analysis = Analysis.objects.create(project=project, study=draft, results=results, job=job)
    for _ in range(2):
        mark = marked_visits.mark(Visitor(opened(draft)).enrol().row, reason="Mine", by="")
    design.create_study(project=project, name="Another", by="")
    create_project(name="Another", owner=project.memberships.get().user)
    rows = {
        "projects": project,
        "attributes": project.attributes.first(),
        "collections": triples,
        "sets": triples.sets.first(),
        "images": triples.stimuli.first(),
        "runs": run,
        "studies": draft,
        "blocks": block,
        "examples": block.examples.first(),
        "analyses": analysis,
        "tests": mark,
    }
    found = []
    for path, operations in anonymous.ok("get", "schema")["paths"].items():
        row = photographs if path.endswith("/uploads") else rows[path.split("/")[3]]
        url = path.format(id=row.pk, name="codebook.csv")
        found += [(method, url, operation) for method, operation in operations.items()]
    return found


def test_schema_is_valid_and_has_every_route(anonymous):
    GENERATOR_STATS.reset()
    schema = anonymous.ok("get", "schema")
    validate_schema(schema)
    assert not GENERATOR_STATS, "drf-spectacular warned"
    served = {re.sub("<.*?>", "", f"/api/v1/{each.pattern}") for each in urlpatterns}
    assert {re.sub("{.*?}", "", path) for path in schema["paths"]} == served - {"/api/v1/schema", "/api/v1/"}
    assert "no such route" in anonymous.post("projects/one").json()["detail"]


def test_roles_are_enforced_on_every_route(routes, anonymous, member):
    outsider, viewer = member(None), member(Role.VIEWER)
    jobs = list(Job.objects.values())
    for method, url, _ in routes:
        assert getattr(anonymous, method)(url).status_code == 401, (method, url)
        if url != OWN_PROJECTS:
            assert getattr(outsider, method)(url).status_code == 404, (method, url)
            assert getattr(viewer, method)(url).status_code == (200 if method == "get" else 403), (
                method,
                url,
            )
    assert outsider.ok("get", OWN_PROJECTS)["results"] == []
    assert list(Job.objects.values()) == jobs


def test_lists_take_as_many_queries_for_one_row_as_for_more(routes, api):
    def queries(url, size):
        with CaptureQueriesContext(connection) as made:
            assert len(api.ok("get", f"{url}?page_size={size}")["results"]) == size
        return len(made)

    lists = [url for _, url, operation in routes if operation["operationId"].endswith("_list")]
    assert len(lists) >= 13
    for url in lists:
        assert queries(url, 1) == queries(url, 2), url


def test_no_route_makes_more_queries_with_more_data(routes, api, draft, project, triples):
    person, photographs = Visitor(draft).complete().row, project.collections.get(name="Photographs")
    spare = make_sets(project, 2).stimuli.first()
    unseen = design.create_task_study("ranking", collection=spare.collection, name="Unseen", by="")
    block = unseen.blocks.get(kind="ranking")
    design.add_example(block, kind="practice", stimulus=spare.collection.stimuli.last(), by="")
    png, archive = upload("a.png", picture(9)), upload("a", api.ok("get", f"studies/{draft.pk}/archive"))
    # What real participants have seen cannot change, so these go to rows that they have not.
    elsewhere = {
        "blocks_destroy": block,
        "blocks_examples_create": block,
        "examples_destroy": block.examples.get(),
        "images_destroy": spare,
        "images_replacement_create": spare,
        "sets_destroy": spare.set,
        "studies_blocks_create": unseen,
        "studies_recruitment_update": unseen,
        "studies_rules_partial_update": unseen,
        "studies_state_update": unseen,
    }
    bodies = {
        "blocks_examples_create": {"image": spare.pk, "kind": "practice"},
        "projects_attributes_create": project.attributes.first().snapshot() | {"key": "new"},
        "projects_runs_create": {"source": photographs.pk},
        "studies_blocks_create": {"kind": "questionnaire"},
        "studies_recruitment_update": {"platform": "link"},
        "studies_state_update": {"state": "open"},
        "studies_tests_create": {"participant": person.code, "reason": "Mine"},
    } | {f"projects_{part}create": {"name": "New"} for part in ("", "collections_", "studies_")}
    uploads = {
        "collections_uploads_create": {"files": png},
        "images_replacement_create": {"file": png},
        "projects_imports_create": {"archive": archive},
    }
    calls = [Call("get", "/api/v1/schema")]
    for method, url, operation in routes:
        name = operation["operationId"]
        if name in elsewhere:
            url = re.sub(r"(?<=/)\d+", str(elsewhere[name].pk), url)
        options = {"format": "multipart"} if name in uploads else {}
        calls.append(Call(method, url, (bodies | uploads).get(name), options=options))
    assert_no_more_queries_with_more_data(api, calls, project, {(call.method, call.route) for call in calls})
