"""Real double clicks, with the page's script and without it."""

import time

import pytest
from django.utils.module_loading import import_string
from playwright.sync_api import expect

from cogsite.api.models import Token
from cogsite.site.submissions import REPEATED
from revision.models import Run
from studies import design
from studies.models import Collection
from tests.browser.steps import press
from tests.support.builders import admin_url, make_images, picture


@pytest.fixture
def visit(new_page, live_server, admin):
    def visit(path, **options):
        page = new_page(**options)
        page.context.add_cookies(
            [{"name": "sessionid", "value": admin.session.session_key, "url": live_server.url}]
        )
        page.goto(live_server.url + path)
        return page

    return visit


def slow_down(monkeypatch, name):
    """So that the second click comes while the first is being acted on."""
    real = import_string(name)
    monkeypatch.setattr(name, lambda *args, **kwargs: time.sleep(0.7) or real(*args, **kwargs))


def double_click(page, name):
    """At a person's pace: a browser merges two clicks that come at once. Returns what is posted."""
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    button = page.get_by_role("button", name=name, exact=True).first
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        time.sleep(0.25)
    return posts


@pytest.mark.parametrize("script", [True, False], ids=["script", "no script"])
def test_a_double_click_starts_one_run_adds_one_block_and_makes_one_token(visit, draft, monkeypatch, script):
    for name in (
        "revision.admin.runs.start_run",
        "studies.design.add_block",
        "cogsite.api.admin.issue_token",
    ):
        slow_down(monkeypatch, name)
    make_images(draft.project, 1)

    def twice(page, button, then):
        posts = double_click(page, button)
        expect(then).to_be_visible()
        assert (len(posts), page.get_by_text(REPEATED).count()) == ((1, 0) if script else (2, 1))

    page = visit("/admin/revision/run/add/", java_script_enabled=script)
    twice(page, "Start the run", page.get_by_text("Revised from"))
    assert page.url.endswith(Run.objects.get().get_absolute_url())

    page = visit(admin_url(draft, "add_block", "questionnaire"), java_script_enabled=script)
    twice(page, "Add the block", page.get_by_text("What participants see"))
    assert draft.blocks.filter(kind="questionnaire").count() == 1

    page = visit("/admin/api/token/", java_script_enabled=script)
    page.get_by_label("Name").fill("Laptop")
    twice(page, "Make a token", page.get_by_role("textbox", name="New token"))
    page.reload()
    assert (page.locator("#secret").count(), Token.objects.count()) == (0, 1)


def test_the_second_click_does_not_press_what_the_next_page_has_there(visit, triples):
    page = visit(triples.get_absolute_url())
    with page.expect_navigation():
        press(page, "Drop scene 0")
    restore = page.get_by_role("button", name="Restore scene 0")
    restore.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    assert triples.sets.filter(dropped=True).count() == 1
    restore.click()
    expect(page.get_by_role("button", name="Drop scene 0")).to_be_visible()


def test_a_pressed_button_looks_busy_and_its_neighbours_still_work(visit, study):
    page = visit(study.get_absolute_url())
    # An empty reply leaves the page as it is while it waits for a slow one.
    page.route("**/set-state/", lambda route: route.fulfill(status=204), times=1)
    press(page, "Pause")
    expect(page.get_by_role("button", name="Pause")).to_have_css("cursor", "progress")
    press(page, "Close")
    expect(page.locator("#page-title .badge")).to_have_text("closed")


def test_a_button_on_a_page_that_has_refreshed_itself_acts_anew(visit, study, admin):
    page = visit(study.get_absolute_url())
    token = page.locator("#page-buttons [name=csrfmiddlewaretoken]").first
    used = token.input_value()
    admin.post(admin_url(study, "set_state"), {"csrfmiddlewaretoken": used, "state": "paused"})
    study.refresh_from_db()
    design.set_state(study, "open", by="")
    expect(token).not_to_have_value(used)
    press(page, "Pause")
    expect(page.locator("#page-title .badge")).to_have_text("paused")


def test_an_upload_whose_reply_is_lost_can_be_sent_again_and_arrives_once(visit, project):
    def lose_reply(route):
        route.fetch(max_redirects=0)
        route.abort()

    page = visit("/admin/studies/collection/add/")
    page.route("**/collection/add/", lose_reply, times=1)
    page.get_by_label("Images or zips").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture()}
    )
    press(page, "Upload")
    expect(page.get_by_text("The upload was interrupted")).to_be_visible()
    made = Collection.objects.get()
    double_click(page, "Upload")
    page.wait_for_url(f"**{made.get_absolute_url()}")
    assert Collection.objects.get().uploads.count() == 1
