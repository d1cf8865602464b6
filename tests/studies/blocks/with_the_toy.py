"""What `test_a_new_kind.py` runs in a copy of cogsite to which the toy's files were added."""

import csv
import io

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from analysis.models import Analysis
from studies import design
from studies.copying.block_settings import settings_of
from studies.models import Participant, Study
from tests.api.conftest import Api
from tests.browser.steps import assert_accessible, press
from tests.support.builders import Visitor, admin_url, make_images, opened, run_jobs, upload


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def submit(admin, url, **own):
    form = admin.get(url).context["form"]
    reply = admin.post(url, {field.name: field.value() or "" for field in form} | own)
    assert reply.status_code == 302, reply.context["form"].errors


@pytest.fixture
def api(researcher):
    return Api(researcher)


@pytest.fixture
def liking(triples):
    return design.create_task_study("liking", collection=triples, name="Likes", by="")


def test_from_the_admin_through_a_browser_to_the_report_and_the_export(
    admin, page, live_server, project, triples, tmp_path
):
    study = design.create_study(project=project, name="Likes", language="de", by="")
    design.add_block(study, "consent", {}, by="")
    add = admin_url(study, "add_block", "liking")
    assert add in admin.get(study.get_absolute_url()).text
    submit(admin, add, collection=triples.pk)
    admin.post(admin_url(study, "set_state"), {"state": "open"})

    page.goto(live_server.url + study.entry_path)
    expect(page.get_by_role("heading")).to_have_text("Bevor Sie beginnen")
    # From the consent on, the page needs no more scripts.
    page.route("**/*.js", lambda route: route.abort())
    page.locator(".button.primary").click()
    for number, choice in enumerate(["Gefällt mir", "Gefällt mir nicht", "Gefällt mir"], start=1):
        expect(page.locator("#count")).to_have_text(f"{number} von 3")
        expect(page.get_by_role("heading")).to_have_text("Gefällt Ihnen dieses Bild?")
        assert_accessible(page)
        press(page, choice)
    expect(page.locator("#code")).to_be_visible()

    admin.post(admin_url(Participant.objects.get(), "use"), {"use": "include", "reason": "It is a robot."})
    Visitor(study).complete(lambda trial: {"liked": True})
    overview = admin.get(study.get_absolute_url()).text
    assert "Likes everything</a>: 1 flagged" in overview and "likes.csv" in overview
    assert "each image is with 0 to 1" in overview

    admin.post(admin_url(study, "make_report"))
    run_jobs()
    analysis = Analysis.objects.get()
    assert (analysis.kind, analysis.summary["answers"]) == ("likes", 3)
    assert admin.get(analysis.get_absolute_url()).status_code == 200

    call_command("export", study.slug, "--out", tmp_path, stdout=io.StringIO())
    exported = (tmp_path / "likes.csv").read_bytes()
    assert admin.get(admin_url(study, "export", "likes.csv")).getvalue() == exported
    assert [(row["status"], row["liked"]) for row in rows_of(exported)] == [
        *[("complete", liked) for liked in ("true", "false", "true")],
        *[("excluded", "true")] * 3,
    ]
    assert "likes.csv,liked,Whether it was liked." in (tmp_path / "codebook.csv").read_text()


def test_a_collection_offers_its_study_and_the_planner_its_goal(admin, project):
    images = make_images(project, 2)
    url = f"{reverse('admin:studies_study_add')}?task=liking&collection={images.pk}"
    assert f'{url.replace("&", "&amp;")}">Create a liking study' in admin.get(images.get_absolute_url()).text
    submit(admin, url, name="Likes", language="fr", images_each=1)
    _, instructions, block = Study.objects.get().blocks.all()
    assert (instructions.text, block.settings) == (
        "Dites pour chaque image si vous l’aimez.",
        {"images_each": 1},
    )
    planner = admin.get(admin_url(project, "planner"), {"goal": "every_image", "images": 10})
    assert "4 participants judge every image." in planner.text


def test_its_rule_holds_in_an_older_study_and_can_be_set(admin, api, liking):
    Study.objects.update(rules={key: value for key, value in liking.rules.items() if "likes" not in key})
    clone = Study.objects.get(pk=api.ok("post", f"studies/{liking.pk}/clone")["id"])
    assert api.ok("get", f"studies/{liking.pk}/rules")["likes_all"] == "exclude"
    submit(admin, admin_url(clone, "rules"), likes_all="flag", likes_all_percent=60)
    for study, dislikes, status in ((liking, 0, "excluded"), (clone, 1, "complete")):
        visitor = Visitor(opened(study)).complete(lambda trial, n=dislikes: {"liked": trial.number > 1 + n})
        assert visitor.row.status == status
        assert f"Liked {3 - dislikes} of 3 images." in admin.get(visitor.row.get_absolute_url()).text


def test_the_api_documents_adds_rehearses_and_exports_it(api, draft, triples):
    schemas = api.ok("get", "schema")["components"]["schemas"]
    assert schemas["LikingSettingsRequest"]["properties"]["images_each"]["default"] == 3
    blocks = f"studies/{draft.pk}/blocks"
    settings = {"collection": triples.pk, "images_each": 12}
    assert "images_each" in api.refusal(
        "post", blocks, {"kind": "liking", "settings": settings | {"images_each": 0}}
    )
    api.ok("post", blocks, {"kind": "liking", "settings": settings})
    api.ok("post", f"studies/{draft.pk}/simulation", {"participants": 8, "effect": "large"})
    run_jobs()
    rows = rows_of(api.ok("get", f"studies/{draft.pk}/exports/likes.csv?simulated=true"))
    assert [row["participant_kind"] for row in rows] == ["simulated"] * 8 * 12

    _, started = api.ok("post", f"studies/{draft.pk}/analyses", {"simulated": True})["analyses"]
    run_jobs()
    shares = rows_of(api.ok("get", f"analyses/{started['id']}/files/shares.csv"))
    shares.sort(key=lambda row: -float(row["liked"]))
    assert [row["condition"] for row in shares] == ["cog_plus", "original", "cog_minus"]


def test_it_comes_back_from_an_archive(api, project, liking):
    block = liking.blocks.last()
    api.ok("patch", f"blocks/{block.pk}", {"settings": {"images_each": 5}})
    archive = upload("study.zip", api.ok("get", f"studies/{liking.pk}/archive"))
    api.ok("post", f"projects/{project.pk}/imports", {"archive": archive}, format="multipart")
    run_jobs()
    imported = Study.objects.exclude(pk=liking.pk).get()
    assert settings_of(imported.blocks.last())["images_each"] == 5
    assert Visitor(opened(imported)).complete().row.trials.filter(block__kind="liking").count() == 5


def test_it_needs_no_migration(db):
    call_command("makemigrations", "--check", "--dry-run", stdout=io.StringIO())
