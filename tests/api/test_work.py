import csv
import io

import pytest

from studies.models import Stimulus
from studies.projects.access import Role, create_project
from studies.stimuli.imaging.tagging import tagged_as_srgb
from studies.storage import files
from tests.support.builders import Visitor, make_sets, outdated_clone, picture, run_jobs, upload, zipped


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def test_from_upload_to_report(api):
    project = f"projects/{api.ok('post', 'projects', {'name': 'Blur'})['id']}"
    collection = api.ok("post", f"{project}/collections", {"name": "Pairs"})["id"]
    pairs = {f"{scene}/{kind}.png": picture(scene) for scene in range(3) for kind in ("sharp", "soft")}
    sent = {"files": [upload("pairs.zip", zipped(pairs | {"notes.txt": "hi"}))], "layout": "set_folders"}
    api.ok("post", f"collections/{collection}/uploads", sent, format="multipart")
    run_jobs()
    (done,) = api.ok("get", f"collections/{collection}/uploads")["results"]
    assert (done["job"]["state"], done["problems"][0][0]) == ("done", "notes.txt")
    first = api.ok("get", f"collections/{collection}/sets")["results"][0]
    assert api.ok("patch", f"sets/{first['id']}", {"dropped": True})["dropped"]
    assert "whole set" in api.refusal("patch", f"images/{first['images'][0]}", {"dropped": True})

    study = f"studies/{api.ok('post', f'{project}/studies', {'name': 'Pilot', 'target': 20})['id']}"
    assert "no consent block" in api.refusal("put", f"{study}/state", {"state": "open"})
    api.ok("post", f"{study}/blocks", {"kind": "ranking", "settings": {"collection": collection}})
    api.ok("post", f"{study}/blocks", {"kind": "consent"})
    assert api.ok("get", f"{study}/readiness")["problems"] == []
    api.ok("post", f"{study}/simulation", {"participants": 6})
    run_jobs()
    assert api.ok("get", f"{study}/counts?simulated=true")["statuses"] == {"complete": 6}
    assert api.ok("get", f"{study}/counts")["enrolled"] == 0
    answers = api.ok("get", f"{study}/exports/responses.csv?simulated=true", HTTP_ACCEPT="text/csv")
    assert (len(rows(answers)), {row["set"] for row in rows(answers)}) == (12, {"1", "2"})

    (started,) = api.ok("post", f"{study}/analyses", {"simulated": True})["analyses"]
    run_jobs()
    ratios = rows(api.ok("get", f"analyses/{started['id']}/files/ratios.csv"))
    assert {row["item"] for row in ratios} == {"sharp", "soft"}
    for state in ("open", "paused", "closed"):
        assert api.ok("put", f"{study}/state", {"state": state})["state"] == state


def test_image_files_and_runs(api, project):
    collection = project.collections.create(name="Photographs")
    sent = {"files": [upload("a.png", picture())], "paths": ["pets/cat.png"]}
    api.ok("post", f"collections/{collection.pk}/uploads", sent, format="multipart")
    run_jobs()
    image = collection.stimuli.get(name="pets/cat.png")
    assert api.ok("get", f"images/{image.pk}/file?rendition=source") == picture()
    assert api.ok("get", f"images/{image.pk}/file") == tagged_as_srgb(files.read(image.display.name))

    runs, source = f"projects/{project.pk}/runs", {"source": collection.pk}
    assert "steps must be" in api.refusal("post", runs, source | {"recipe": {"steps": 0}})
    run = api.ok("post", runs, source | {"recipe": {"backbone": "resnet18"}, "seed": 5})
    assert (run["recipe"]["backbone"], run["seed"]) == ("resnet18", 5)
    assert api.ok("post", f"runs/{run['id']}/cancel")["counts"]["cancelled"] == 1
    api.ok("post", f"runs/{run['id']}/retry")
    assert api.ok("get", f"runs/{run['id']}/progress")["unfinished"] == 1


def test_ids_from_another_project_are_refused_even_to_its_owner(api, researcher, draft):
    other = make_sets(create_project(name="Other", owner=researcher), 1)
    block, foreign = draft.blocks.get(kind="ranking"), {"settings": {"collection": other.pk}}
    attempts = [
        ("source", "post", f"projects/{draft.project_id}/runs", {"source": other.pk}),
        ("collection", "post", f"studies/{draft.pk}/blocks", foreign | {"kind": "ranking"}),
        ("collection", "patch", f"blocks/{block.pk}", foreign),
        (
            "image",
            "post",
            f"blocks/{block.pk}/examples",
            {"kind": "practice", "image": other.stimuli.first().pk},
        ),
    ]
    for field, *request in attempts:
        assert api.refusal(*request).startswith(f"{field}:")
    assert (
        api.ok("patch", f"studies/{draft.pk}", {"project": other.project_id})["project"] == draft.project_id
    )


def test_blocks_follow_their_forms_and_freeze(api, study, triples):
    new = {"key": "cosy", "question": "Is it cosy?", "format": "yes_no"}
    assert api.ok("post", f"projects/{study.project_id}/attributes", new)["maximum"] == 1
    assert "already has" in api.refusal("post", f"projects/{study.project_id}/attributes", new)
    settings = {"collection": triples.pk, "attributes": ["cosy", "funny"]}
    added = api.ok("post", f"studies/{study.pk}/blocks", {"kind": "rating", "settings": settings})
    block = f"blocks/{added['id']}"
    for wrong in ({"screens": 0}, {"screen": 5}, {"title": ["a"]}, {"attributes": ["absent"]}):
        assert api.refusal("patch", block, {"settings": wrong}).startswith(f"{next(iter(wrong))}:")
    changed = api.ok("patch", block, {"settings": {"screens": 5}, "position": 3})
    assert changed["position"] == 3 and (settings | {"screens": 5}).items() <= changed["settings"].items()
    example = {"kind": "practice", "image": triples.stimuli.first().pk, "attribute": "cosy", "highest": 1}
    api.ok("delete", f"examples/{api.ok('post', f'{block}/examples', example)['id']}")
    assert api.ok("patch", f"studies/{study.pk}/rules", {"fastest_ms": 500})["fastest_ms"] == 500
    Visitor(study).enrol()
    assert "Clone it" in api.refusal("delete", block)
    assert "cannot change" in api.refusal("patch", f"studies/{study.pk}", {"title": "New"})
    assert api.ok("post", f"studies/{study.pk}/clone")["frozen_at"] is None


def test_a_clones_attributes_keep_their_wording_when_they_are_named_or_not(api, project):
    block = outdated_clone(project)
    funny, exciting, sharp = before = block.settings["attributes"]
    assert api.ok("patch", f"blocks/{block.pk}", {"settings": {"screens": 5}})["attributes"] == before
    change = {"settings": {"attributes": ["sharp", "moving", "exciting", "funny", "sharp"]}}
    moving = project.attributes.get(key="moving").snapshot()
    assert api.ok("patch", f"blocks/{block.pk}", change)["attributes"] == [sharp, moving, exciting, funny]


def test_platform_ids_go_only_to_editors_who_ask(member, study):
    Visitor(study, participant="WORKER42").complete()
    viewer, editor = member(Role.VIEWER), member(Role.EDITOR)
    url = f"studies/{study.pk}/exports/participants.csv"
    assert b"WORKER42" not in editor.ok("get", url) + editor.ok("get", f"{url}?ids=false")
    assert b"WORKER42" in editor.ok("get", f"{url}?ids=true")
    assert viewer.get(f"{url}?ids=true").status_code == 403
    assert editor.patch(f"projects/{study.project_id}", {"name": "Mine"}).status_code == 403


def test_recruitment_shapes_the_link_and_keeps_its_codes(api, draft):
    url = f"studies/{draft.pk}/recruitment"
    assert api.refusal("put", url, {"platform": "prolific"}).startswith("completed:")
    shown = api.ok("put", url, {"platform": "prolific", "settings": {"completed": "C0DE1234"}})
    assert "PROLIFIC_PID" in shown["link"] and "C0DE1234" not in str(shown)
    draft.refresh_from_db()
    assert draft.recruitment["completed"] == "C0DE1234"


def test_archive_goes_out_and_comes_back(api, draft):
    imports = f"projects/{draft.project_id}/imports"
    sent = {"archive": upload("a.zip", api.ok("get", f"studies/{draft.pk}/archive"))}
    api.ok("post", imports, sent, format="multipart")
    run_jobs()
    (job,) = api.ok("get", imports)["results"]
    assert api.ok("get", f"studies/{job['study']}")["slug"] == "pilot-2"
    assert Stimulus.objects.count() == 24


@pytest.mark.parametrize("body", ["[" * 100_000, "[]", '{"name": "\\ud800"}', " " * 3_000_000], ids=len)
def test_malformed_json_is_refused(api, body):
    assert api.refusal("post", "projects", body, content_type="application/json")
