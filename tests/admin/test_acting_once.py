import copy
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from cogsite.api.models import Token
from cogsite.models import Submission
from cogsite.site import submissions
from studies import design
from studies.models import Collection, Project
from studies.projects.admin import projects
from tests.support.builders import admin_url, picture, upload
from tests.support.crawling import Page

NEW_PROJECT = "/admin/studies/project/add/"
TOKENS = "/admin/api/token/"
SECRET = re.compile(r"cogsite_[\w-]{43}")


def opened(client):
    """What a newly shown page adds to its forms."""
    return Page("/admin/", client.get("/admin/")).forms[0].values


def twin(client):
    """The same browser, which never gets the replies that the other does."""
    other = Client()
    other.cookies = copy.deepcopy(client.cookies)
    return other


def in_thread(pool, send, *arguments):
    def run():
        try:
            return send(*arguments)
        finally:
            connection.close()

    return pool.submit(run)


def said(reply):
    return [str(message) for message in reply.context["messages"]]


def test_requests_in_flight_together_act_once_and_land_together(admin):
    form, start = opened(admin) | {"name": "Once"}, threading.Barrier(6)

    def send(client):
        start.wait()
        return client.post(NEW_PROJECT, form).url

    with ThreadPoolExecutor(6) as pool:
        sent = [in_thread(pool, send, twin(admin)) for _ in range(6)]
    assert {each.result() for each in sent} == {Project.objects.get().get_absolute_url()}


def test_a_slow_form_holds_up_no_writer_and_its_repeat_never_acts(admin, monkeypatch):
    begun, may_end, create = threading.Event(), threading.Event(), projects.create_project

    def slowly(**values):
        begun.set()
        assert may_end.wait(20)
        return create(**values)

    monkeypatch.setattr(projects, "create_project", slowly)
    monkeypatch.setattr(submissions, "PATIENCE_SECONDS", 0.2)
    form = opened(admin) | {"name": "Slow"}
    with ThreadPoolExecutor() as pool:
        first = in_thread(pool, twin(admin).post, NEW_PROJECT, form)
        assert begun.wait(20)
        assert admin.post(TOKENS, opened(admin) | {"name": "Meanwhile"}).status_code == 302
        impatient = admin.post(NEW_PROJECT, form)
        may_end.set()
    assert (impatient.status_code, "sent before" in impatient.text) == (409, True)
    assert admin.post(NEW_PROJECT, form).url == first.result().url == Project.objects.get().get_absolute_url()


@pytest.mark.parametrize("first_reply_arrives", [True, False])
def test_a_repeat_sees_the_first_ones_message_once(admin, draft, first_reply_arrives):
    form = opened(admin) | {"post": "yes"}
    (admin if first_reply_arrives else twin(admin)).post(admin_url(draft, "delete"), form)
    repeat = admin.post(admin_url(draft, "delete"), form, follow=True)
    assert said(repeat) == ["Deleted “Pilot”.", submissions.REPEATED]
    assert said(admin.get("/admin/")) == []


def test_a_token_is_made_once_shown_once_and_stored_nowhere(admin, client):
    form = opened(admin) | {"name": "Laptop"}
    twin(admin).post(TOKENS, form)
    (secret,) = SECRET.findall(admin.post(TOKENS, form, follow=True).text)
    assert Token.objects.count() == 1
    assert client.get("/api/v1/projects", headers={"authorization": f"Bearer {secret}"}).status_code == 200
    assert not SECRET.search(admin.get(TOKENS).text)
    stored = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert secret not in stored and secret.encode().hex() not in stored


def test_a_late_repeat_does_not_show_the_token_again(admin, monkeypatch):
    form = opened(admin) | {"name": "Laptop"}
    admin.post(TOKENS, form, follow=True)
    monkeypatch.setattr("cogsite.api.admin.SECRET_SECONDS", -1)
    late = admin.post(TOKENS, form, follow=True)
    assert (said(late), SECRET.search(late.text), Token.objects.count()) == ([submissions.REPEATED], None, 1)


def test_a_refused_button_works_once_the_obstacle_is_gone(admin, draft, triples):
    form = opened(admin) | {"state": "open"}
    triples.sets.update(dropped=True)
    assert said(admin.post(admin_url(draft, "set_state"), form, follow=True))
    triples.sets.update(dropped=False)
    assert said(admin.post(admin_url(draft, "set_state"), form, follow=True)) == []
    draft.refresh_from_db()
    assert draft.state == "open"


def test_a_form_can_be_sent_again_after_a_refusal_or_a_crash(admin, monkeypatch):
    page = opened(admin)
    assert [admin.post(NEW_PROJECT, page | {"name": ""}).status_code for _ in range(2)] == [200, 200]
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(projects, "create_project", lambda **values: 1 / 0)
        admin.post(NEW_PROJECT, page | {"name": "Mine"})
    assert admin.post(NEW_PROJECT, page | {"name": "Mine"}).url == Project.objects.get().get_absolute_url()


def test_going_back_to_change_a_value_and_to_change_it_back_both_act(admin, project):
    page = opened(admin)
    for name in ("One", "Two", "One"):
        admin.post(admin_url(project, "edit"), page | {"name": name})
        assert Project.objects.get().name == name


def test_another_button_acts_and_so_does_the_same_one_on_a_new_page(admin, study):
    first = opened(admin)
    for page, state in ((first, "paused"), (opened(admin), "paused"), (first, "closed")):
        design.set_state(study, "open", by="")
        admin.post(admin_url(study, "set_state"), page | {"state": state})
        study.refresh_from_db()
        assert study.state == state


def test_an_upload_is_a_repeat_only_if_its_files_hold_the_same(admin, project):
    form = opened(admin) | {"project": project.pk, "name": "Photographs", "layout": "single"}
    content = picture()
    for data, collections in ((content, 1), (content, 1), (content[:-1] + b"?", 2)):
        admin.post(reverse("admin:studies_collection_add"), form | {"files": upload("a.png", data)})
        assert Collection.objects.count() == collections


def test_old_submissions_are_forgotten(admin):
    admin.post(NEW_PROJECT, opened(admin) | {"name": "Old"})
    Submission.objects.update(received_at=timezone.now() - submissions.KEPT_FOR - timedelta(minutes=1))
    admin.post(NEW_PROJECT, opened(admin) | {"name": "New"})
    assert Submission.objects.get().received_at > timezone.now() - timedelta(hours=1)
