"""Walks every admin route, so that a page added later is checked too."""

import re

import pytest
from django.apps import apps
from django.contrib import admin as django_admin
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cogsite.api.models import Token
from studies.admin.base import ProjectScopedAdmin
from studies.models import Study
from studies.projects.access import Role, create_project, set_role
from tests.support.builders import Visitor, admin_url, make_images, make_sets, run_jobs
from tests.support.everything import make_everything

SECRET = "Confidential"


@pytest.fixture
def rows(project):
    return make_everything(project, SECRET)


def member(project, role):
    user = User.objects.create_user(f"member{role}")
    if role:
        set_role(project, username=user.username, role=role)
    client = Client()
    client.force_login(user)
    return client


def scoped_admins():
    found = django_admin.site._registry.items()
    return {model: each for model, each in found if isinstance(each, ProjectScopedAdmin)}


def object_routes(rows):
    """(URL, the route's own declaration or None for Django's) for each page about one object."""
    for model, model_admin in scoped_admins().items():
        obj = rows[model]
        for pattern in model_admin.get_urls():
            names = list(pattern.pattern.converters)
            if pattern.name and names:
                route = getattr(getattr(model_admin, pattern.name.split("_", 2)[2], None), "route", None)
                arguments = [obj.pk, *(rows["arguments"].get((pattern.name, name), 1) for name in names[1:])]
                yield reverse(f"admin:{pattern.name}", args=arguments), route


def list_routes():
    yield reverse("admin:index")
    for model_admin in scoped_admins().values():
        for pattern in model_admin.get_urls():
            if pattern.name and not pattern.pattern.converters:
                yield reverse(f"admin:{pattern.name}")


def writes(client, url):
    with CaptureQueriesContext(connection) as queries:
        client.post(url, {"post": "yes", "state": "closed", "remove": ""})
    return [query["sql"] for query in queries if re.match("INSERT|UPDATE|DELETE", query["sql"])]


def test_every_project_model_in_the_admin_is_scoped():
    assert set(django_admin.site._registry) - set(scoped_admins()) == {User, Token}


def test_an_outsider_reaches_nothing(rows, project, admin):
    outsider = member(project, None)
    make_sets(create_project(name="Own", owner=User.objects.last()), 1)
    for url, route in object_routes(rows):
        # The owner's visit shows that the address is real. Only fitted models have these two pages.
        if route and "GET" in route.methods and not re.search("/(bridge|compare)/", url):
            assert admin.get(url).status_code in (200, 302), url
        for reply in (outsider.get(url), outsider.post(url)):
            assert reply.status_code in (403, 404, 405) or reply.url == reverse("admin:index"), url
        assert not writes(outsider, url), url
        assert "/login/" in Client().get(url).url
    named = "&".join(f"{name}={key}" for name, key in rows["by_parameter"].items())
    for url in list_routes():
        for query in ("", f"?{named}", f"?task=rating&{named}"):
            assert SECRET not in outsider.get(url + query, follow=True).text, url
    for model in scoped_admins():
        for field in [field for field in model._meta.fields if field.is_relation]:
            query = {"app_label": model._meta.app_label, "model_name": model._meta.model_name}
            assert (
                SECRET
                not in outsider.get(reverse("admin:autocomplete"), query | {"field_name": field.name}).text
            )
    assert outsider.get(reverse("admin:auth_user_changelist")).status_code == 403


def test_a_viewer_reads_but_changes_nothing_and_sees_no_platform_id(rows, project, admin):
    viewer = member(project, Role.VIEWER)
    for url, route in object_routes(rows):
        assert not writes(viewer, url), url
        reply = viewer.get(url)
        if route and "GET" in route.methods:
            assert (reply.status_code == 403) == (route.role > Role.VIEWER), url
        assert b"platform-id" not in reply.getvalue(), url
    people = reverse("admin:studies_participant_changelist")
    assert viewer.get(people, {"q": "platform-id-1"}).context["cl"].result_count == 0
    assert admin.get(people, {"q": "platform-id-1"}).context["cl"].result_count == 1
    assert (
        admin.get(people, {"kind__exact": "real", "quality": "flagged", "payment__exact": "pay"}).status_code
        == 200
    )
    assert viewer.get(people, {"external_id__endswith": "1"}).status_code == 400
    assert viewer.get(admin_url(rows[Study], "export", "participants.csv"), {"ids": ""}).status_code == 403


def test_only_owners_manage_the_team_and_delete_answers(study, project, admin):
    Visitor(study).complete()
    editor = member(project, Role.EDITOR)
    for url in (admin_url(project, "team"), admin_url(project, "delete"), admin_url(study, "delete")):
        assert editor.post(url, {"post": "yes"}).status_code == 403
    assert "4 answers from 1 real participant" in admin.get(admin_url(study, "delete")).text


def test_another_projects_images_cannot_be_put_into_a_study(draft, researcher, admin):
    foreign = make_images(create_project(name="Other", owner=researcher), 1)
    form = {"title": "t", "collection": foreign.pk, "attributes": ["sharp"], "arrangement": "together"}
    reply = admin.post(
        admin_url(draft, "add_block", "rating"), form | {"screens": 5, "attention_checks": 0, "repeats": 0}
    )
    assert list(reply.context["form"].errors) == ["collection"]


def test_deleting_a_project_takes_everything_in_it(rows, project, admin):
    admin.post(admin_url(project, "delete"), {"post": "yes"})
    run_jobs()
    ours = [
        model
        for model in apps.get_models()
        if model._meta.app_label in ("jobs", "studies", "revision", "analysis")
    ]
    assert [model for model in ours if model.objects.exists()] == []
