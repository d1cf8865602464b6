"""Crawls the admin, so that a page or form added later is checked too."""

import copy
import re

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from studies.projects.access import Role, set_role
from tests.analysis.fusion.test_routes_from_tables import imported, previewed
from tests.studies.test_teams import member
from tests.support.builders import make_images, make_sets
from tests.support.crawling import crawl

NO_ZONE = re.compile(r".{0,30}\b\d\d:\d\d(?::\d\d)?(?![:\d]| UTC)")
FLAG = re.compile(r".{0,30}(?<![\w-])--[a-z][a-z-]+")


def presses(pages):
    """Each button that posts, with all that it sends. Of those that differ only in their values, one."""
    found = {}
    for page in pages:
        for form in [form for form in page.forms if form.posts]:
            for url, own in form.buttons:
                route = resolve(url.partition("?")[0]).route
                found.setdefault((route, *own.items()), (url, form.values | own))
    return list(found.values())


def press(client, url, *bodies):
    """The reply to each body and what it wrote, all of which is then undone."""
    cookies, results = copy.deepcopy(client.cookies), []
    with transaction.atomic():
        for body in bodies:
            with CaptureQueriesContext(connection) as queries:
                reply = client.post(url, body)
            results.append((reply, [q["sql"] for q in queries if re.match("INSERT|UPDATE|DELETE", q["sql"])]))
        transaction.set_rollback(True)
    client.cookies = cookies
    return results


def dead_ends(client):
    pages = crawl(client)
    assert len(pages) >= 10
    found = [page for page in pages if page.status >= 400]
    return found + [url for url, body in presses(pages) if press(client, url, body)[0][0].status_code >= 400]


def empty_choices(client):
    return [page for page in crawl(client) if "nothing to choose" in page.words]


def test_nobody_is_offered_what_their_role_refuses(busy_project):
    viewer, editor = member(busy_project, Role.VIEWER), member(busy_project, Role.EDITOR)
    assert dead_ends(viewer) + empty_choices(viewer) == []
    assert dead_ends(editor) == []


def test_a_viewer_is_offered_no_next_step_that_needs_an_editor(project):
    viewer = member(project, Role.VIEWER)
    for grow in (str, previewed, imported, lambda p: make_images(p, 1), lambda p: make_sets(p, 1)):
        grow(project)
        assert dead_ends(viewer) + empty_choices(viewer) == []


def test_someone_without_a_project_is_offered_only_a_new_one(admin):
    assert dead_ends(admin) + empty_choices(admin) == []
    assert reverse("admin:studies_project_add") in [page.url for page in crawl(admin)]


def test_every_form_acts_once_and_no_page_quotes_a_flag_or_a_time_without_its_zone(busy_project, admin):
    User.objects.update(is_superuser=True)
    set_role(busy_project, username=User.objects.create_user("colleague").username, role=Role.VIEWER)
    admin.post(reverse("admin:api_token_changelist"), {"name": "Laptop"})
    pages, acted = crawl(admin), 0

    for url, body in presses(pages):
        (first, written), (second, written_again) = press(admin, url, body, body)
        assert 'INTO "cogsite_submission"' in written[0], url
        if url == reverse("admin:logout"):
            continue
        if "sealed_outcome" in written[-1]:
            assert (second.url, written_again) == (first.url, []), url
            acted += 1
        else:
            # What does not end in a redirect is not remembered, so it must not act.
            assert [sql for sql in written if '"cogsite_submission"' not in sql] == [], url
    assert acted > 30

    assert sum(":" in page.words and " UTC" in page.words for page in pages) > 10
    for pattern in (NO_ZONE, FLAG):
        assert {found: page for page in pages for found in pattern.findall(page.words)} == {}
