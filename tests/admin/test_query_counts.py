"""No page or form of the admin makes more queries in a larger project. Every route must be asked."""

import re

import numpy as np
import pandas as pd
import pytest
from django.contrib import admin as django_admin
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.urls import resolve, reverse

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from analysis.fusion.jobs import FUSE, start_model
from analysis.fusion.plan import Plan
from analysis.models import Analysis
from cogsite.api.tokens import issue_token
from cogsite.jobs.models import Job
from revision.models import Result
from studies import design
from studies.models import Study
from studies.participation import marked_visits
from studies.projects.access import Role, set_role
from tests.support.builders import Visitor, admin_url, picture, run_jobs, stand_in_predictor, upload
from tests.support.crawling import Page, crawl
from tests.support.query_counts import Call, all_routes, assert_no_more_queries_with_more_data

PASSWORD = "a password of some length"


@pytest.fixture
def fused(busy_project):
    """A model whose two factors no image links."""
    rng, tables = np.random.default_rng(0), []
    for name in "pq":
        values = rng.normal(size=(60, 1)) + rng.normal(size=(60, 4)) / 2
        table = pd.DataFrame(values, columns=[f"{name}1", f"{name}2", f"{name}3", "shared"])
        tables.append(AttributeTable.from_means(name, table.add_prefix(name, axis="index")))
        save_dataset(busy_project, tables[-1])
    plan = Plan(tables, model="f =~ p1 + p2 + p3\ng =~ q1 + q2 + q3\nshared ~ f + g")
    model = start_model(FUSE, plan, project=busy_project, title="Fused", step="")
    run_jobs()
    model.refresh_from_db()
    return model


def unlinked_pages(project, fused):
    """Those that take a choice, that show a picture, or that Django adds and nothing links to."""
    result, tables = Result.objects.get(tryout=None), project.datasets.filter(name__in=["p", "Table"])
    yield f"{admin_url(project, 'new_model')}?data={tables[0].pk}"
    yield f"{admin_url(fused, 'add_data')}?data={tables[1].pk}"
    yield f"{admin_url(fused, 'compare_models')}?with={project.analyses.filter(title='Model').last().pk}"
    yield admin_url(result, "picture", "revised")
    yield admin_url(result.stimulus.collection, "image", result.stimulus_id, "small")
    yield reverse("admin:view_on_site", args=[ContentType.objects.get_for_model(project).pk, project.pk])
    yield reverse("admin:app_list", args=["studies"])
    yield from (
        reverse(f"admin:{name}") for name in ("autocomplete", "jsi18n", "login", "password_change_done")
    )
    yield from ("/", "/health", "/admin/nothing/")
    for model in django_admin.site._registry:
        start = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        ends = [f"{model.objects.first().pk}/{end}/" for end in ("change", "history", "delete")]
        yield from (start + end for end in ("", "add/", "name/", *ends))


def rare_buttons(project, fused):
    """Those that a page shows only while a job runs or after something has gone wrong."""

    def leave(row, state):
        return lambda: row.jobs.update(state=state)

    revised = Result.objects.get(tryout=None).stimulus.collection
    offered = {"summary": fused.summary | {"refit_offered": True}}
    return [
        Call("post", admin_url(revised, "cancel"), before=leave(revised, Job.State.QUEUED)),
        Call("post", admin_url(revised, "retry"), before=leave(revised, Job.State.FAILED)),
        Call("post", admin_url(revised, "dismiss")),
        Call("post", admin_url(fused, "retry"), before=leave(fused, Job.State.FAILED)),
        Call("post", admin_url(fused, "refit"), before=lambda: Analysis.objects.update(**offered)),
    ]


def typed_by_page(project, admin):
    """What a form needs besides the values that it comes with."""
    twice, png = dict.fromkeys(["password1", "password2"], PASSWORD), upload("a.png", picture())
    archive = admin.get(admin_url(project.studies.get(name="Draft"), "archive")).getvalue()
    return {
        "password_change": {"old_password": PASSWORD} | {f"new_{name}": PASSWORD for name in twice},
        "auth_user_add": twice,
        "auth_user_password_change": twice,
        "analysis_dataset_add": {"file": upload("a.csv", b"image,a,b\nx,1,2\ny,3,5\nz,2,2\n")},
        "analysis_dataset_train": {"targets": "sharp"},
        "studies_collection_add": {"files": png},
        "studies_collection_upload": {"files": png},
        "studies_collection_replace_image": {"file": png},
        "studies_project_import_study": {"archive": upload("a.zip", archive)},
        "studies_study_payments": {"bonus": "1.50"},
    }


def one_for_each_object(calls):
    """Of those that differ only in the image, block or attribute that they name, the first."""
    found = {}
    for button, call in calls:
        path, _, query = call.url.partition("?")
        row = re.match(r"\D*\d*", path)[0]
        names = re.sub(r"(?<==)\d+", "", query), re.sub(r"\d", "", path)
        found.setdefault((call.method, row, *names, *button.items()), call)
    return list(found.values())


def declared_methods(pattern):
    for model, model_admin in django_admin.site._registry.items():
        own = (pattern.name or "").removeprefix(f"{model._meta.app_label}_{model._meta.model_name}_")
        if own != pattern.name and (route := getattr(getattr(model_admin, own, None), "route", None)):
            return [method.lower() for method in route.methods]
    return []


def test_no_route_makes_more_queries_with_more_data(busy_project, fused, researcher, admin):
    project, survey = busy_project, busy_project.studies.get(state=Study.State.OPEN)
    researcher.is_superuser = True
    researcher.set_password(PASSWORD)
    researcher.save()
    admin.force_login(researcher)
    issue_token(researcher, "Laptop")
    set_role(project, username=User.objects.create_user("colleague").username, role=Role.VIEWER)
    stand_in_predictor(project)
    fused.follow_ups.create(study=survey, attributes={})
    Visitor(survey).complete()
    marked_visits.mark(Visitor(survey).enrol().row, reason="Mine", by="")
    block = project.studies.get(name="Draft").blocks.last()
    design.add_example(block, kind="practice", stimulus=block.collection.stimuli.first(), by="")

    linked, typed = crawl(admin), typed_by_page(project, admin)
    pages = linked + [Page(url, admin.get(url)) for url in unlinked_pages(project, fused)]
    found = [({}, Call("get", page.url)) for page in pages]
    for form in [form for page in pages for form in page.forms if form.posts]:
        for url, button in form.buttons:
            body = form.values | button | typed.get(resolve(url.partition("?")[0]).url_name, {})
            found.append((button, Call("post", url, body)))
    calls = one_for_each_object(found) + rare_buttons(project, fused)

    routes = {route: each for route, each in all_routes() if not route.startswith(("api/", "s/"))}
    assert routes.keys() - {call.route for call in calls} == set()
    wanted = {(method, route) for route, pattern in routes.items() for method in declared_methods(pattern)}
    wanted |= {(call.method, call.route) for call in calls if call.method == "post"}
    assert_no_more_queries_with_more_data(admin, calls, project, wanted)
