"""Counts each request's queries, adds more of everything to the project, and counts again."""

import copy
import itertools
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import connection, reset_queries, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, resolve

from cogsite.api.tokens import issue_token
from revision.models import Result, Run, Tryout
from studies.models import Study
from studies.projects.access import Role, create_project, set_role
from tests.support.builders import Visitor, copy_of, make_sets, open_study

# What is small enough to go in one transaction takes a few queries for each report, to stop its jobs.
BOUNDED_BY_A_BATCH = ("studies_project_delete", "studies_study_delete")

_numbers = itertools.count()


@dataclass
class Call:
    method: str
    url: str
    data: dict | None = None
    # Brings about the state that the request needs, and is not counted.
    before: Callable = str
    options: dict = field(default_factory=dict)

    @property
    def match(self):
        return resolve(urlsplit(self.url).path)

    @property
    def route(self):
        return self.match.route


def all_routes(patterns=None, prefix=""):
    """Each route of the site, with its URL pattern."""
    for pattern in patterns or get_resolver().url_patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if hasattr(pattern, "url_patterns"):
            yield from all_routes(pattern.url_patterns, route)
        else:
            yield route, pattern


def assert_no_more_queries_with_more_data(client, calls, project, wanted):
    """Each (method, route) of `wanted` must be served, since a refusal makes few queries at any size."""
    # Both counts follow a change, so that pages which say that something has changed do so in both.
    _grow(project)
    first = [_send(client, call) for call in calls]
    refusals = {each: [] for each in wanted}
    for call, (_, refusal) in zip(calls, first, strict=True):
        refusals.get((call.method, call.route), []).append(refusal)
    unserved = [f"{each}: {set(why) or 'never asked'}" for each, why in refusals.items() if all(why)]
    assert not unserved, "\n".join(sorted(unserved))

    _grow(project)
    grown = []
    for call, (few, refusal) in zip(calls, first, strict=True):
        more, refusal_now = _send(client, call)
        assert refusal or not refusal_now, (call, refusal_now)
        if len(more) > len(few) and (call.method != "post" or call.match.url_name not in BOUNDED_BY_A_BATCH):
            extra = Counter(map(_shape, more)) - Counter(map(_shape, few))
            grown.append(f"{call.method} {call.url}: {len(few)} to {len(more)}, {extra.most_common(1)}")
    assert not grown, "\n".join(grown)


def _shape(query):
    return re.sub(r"\d+|(?<=SELECT ).*?(?=FROM)", "", query["sql"])[:200]


def _send(client, call):
    """The queries, and why the request was refused, if it was. All that it did is then undone."""
    cookies = copy.deepcopy(client.cookies)
    for upload in (call.data or {}).values():
        if hasattr(upload, "seek"):
            upload.seek(0)
    with transaction.atomic():
        call.before()
        reset_queries()
        with CaptureQueriesContext(connection) as made:
            reply = getattr(client, call.method)(call.url, call.data, **call.options)
            body = reply.getvalue()
        queries = list(made)
        transaction.set_rollback(True)
    client.cookies = cookies
    return queries, _refusal(call, reply, body)


def _refusal(call, reply, body):
    if reply.status_code >= 400 or body.startswith(b'{"refused"'):
        return f"{reply.status_code} {body[:200]}"
    if call.method == "post" and b"errorlist" in body:
        return str(re.findall(rb"errorlist[^>]*><li>([^<]+)", body))
    return "".join(
        str(each) for each in messages.get_messages(reply.wsgi_request) if each.level == messages.ERROR
    )


def _grow(project):
    """Blocks and visits marked as tests stay as they are: they are few, and each takes its own queries."""
    name, owner = f"more{next(_numbers)}", project.memberships.get(role=Role.OWNER).user
    create_project(name=name, owner=owner)
    issue_token(owner, name)
    set_role(project, username=User.objects.create_user(name).username, role=Role.VIEWER)
    copy_of(project.attributes.first(), key=name).save()
    for collection in project.collections.all():
        _add_picture(collection, name)
    open_study(make_sets(project, 2))
    for study in project.studies.filter(state=Study.State.OPEN):
        Visitor(study, participant=f"{name}-done").complete()
        Visitor(study, participant=f"{name}-begun").enrol()
    for dataset in project.datasets.all():
        copy_of(dataset, name=f"{dataset.pk} {name}").save()
    for row in (*project.analyses.all(), *Tryout.objects.all()):
        _copy_with_job(row)
    for run in Run.objects.all():
        copy_of(run, output_id=project.collections.create(name=f"{run.pk} {name}").pk).save()


def _copy_with_job(row):
    twin = copy_of(row, **{"job_id": None} if hasattr(row, "job") else {})
    twin.save()
    for job in row.jobs.all():
        twin.job = copy_of(job, subject=twin.job_subject)
        twin.job.save()
        twin.save()


def _add_picture(collection, name):
    """A copy of its first set or single image, with how each version came about, and of its first job."""
    for job in collection.jobs.all()[:1]:
        copy_of(job).save()
    first_set = collection.sets.first()
    new_set = first_set and collection.sets.create(name=name)
    for image in first_set.stimuli.all() if first_set else collection.stimuli.all()[:1]:
        twin = copy_of(image, name=f"{name}/{image.name}", set_id=new_set and new_set.pk)
        twin.lossless = image.lossless or image.source
        twin.save()
        for result in Result.objects.filter(stimulus=image):
            copy_of(result, stimulus_id=twin.pk).save()
