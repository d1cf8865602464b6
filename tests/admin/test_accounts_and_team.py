import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth import base_user, hashers
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse

from studies.models import Membership
from studies.projects.access import Role, create_project, set_role
from tests.support.builders import admin_url
from tests.support.crawling import Page

pytestmark = pytest.mark.django_db(transaction=True)

WAYS_OUT = {
    "demote": ("change", {"is_active": "on"}),
    "deactivate": ("change", {"is_superuser": "on"}),
    "delete": ("delete", {"post": "yes"}),
}


def account(name, **fields):
    user = User.objects.create_user(name, **{"password": "a long password", **fields})
    user.client = Client()
    user.client.force_login(user)
    return user


def put_out(by, user, way):
    page, values = WAYS_OUT[way]
    return by.client.post(admin_url(user, page), {"username": user.username, **values}, follow=True)


def managers():
    return User.objects.filter(is_superuser=True, is_active=True)


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def at_once(*calls):
    """Each write waits a moment, so that without a lock both calls would check before either writes."""
    start = threading.Barrier(len(calls))

    def delayed(execute, sql, *arguments):
        if sql.startswith(("UPDATE", "DELETE")):
            time.sleep(0.05)
        return execute(sql, *arguments)

    def run(call):
        start.wait()
        try:
            with connection.execute_wrapper(delayed):
                call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(run, calls))


@pytest.fixture
def root():
    return account("root", is_superuser=True)


def test_a_new_accounts_password_is_hashed_outside_the_write_lock(root, monkeypatch):
    def make_password(password):
        assert password is None or not connection.in_atomic_block
        return hashers.make_password(password)

    monkeypatch.setattr(base_user, "make_password", make_password)
    twice = dict.fromkeys(["password1", "password2"], "another long password")
    root.client.post(reverse("admin:auth_user_add"), {"username": "newcomer", **twice})
    assert User.objects.get(username="newcomer").check_password("another long password")


@pytest.mark.parametrize("way", WAYS_OUT)
def test_the_only_superuser_stays_until_another_can_log_in(root, way):
    account("inactive", is_superuser=True, is_active=False)
    account("passwordless", is_superuser=True, password=None)
    assert "only superuser who can log in" in put_out(root, root, way).text
    assert root in managers()
    account("heir", is_superuser=True)
    assert put_out(root, root, way).status_code == 200
    assert root not in managers()


def test_the_only_superuser_can_change_the_rest_but_not_go_in_bulk_or_drop_their_password(root):
    changed = {"username": "renamed", "is_active": "on", "is_superuser": "on"}
    root.client.post(admin_url(root, "change"), changed)
    bulk = {"action": "delete_selected", "_selected_action": root.pk, "post": "yes"}
    root.client.post(reverse("admin:auth_user_changelist"), bulk)
    unset = {"usable_password": "false", "unset-password": ""}
    assert "needs a password" in root.client.post(admin_url(root, "password_change"), unset).text
    assert (managers().get().username, managers().get().has_usable_password()) == ("renamed", True)


@pytest.mark.parametrize("way", WAYS_OUT)
def test_of_two_superusers_who_put_each_other_out_at_once_one_stays(root, way):
    other = account("other", is_superuser=True)
    at_once(lambda: put_out(root, other, way), lambda: put_out(other, root, way))
    assert managers().count() == 1


@pytest.mark.parametrize("way", ["deactivate", "delete"])
def test_an_only_owner_stays_until_each_project_has_another(root, way):
    owner, heir, gone = account("owner"), account("heir"), account("gone", is_active=False)
    first, second, shared = (create_project(name=name, owner=owner) for name in ("<b>", "Second", "Shared"))
    set_role(second, username=gone.username, role=Role.OWNER)
    set_role(shared, username=heir.username, role=Role.OWNER)
    refusal = put_out(root, owner, way).text
    assert "only owner of “&lt;b&gt;” and “Second”. First make someone else an owner" in refusal
    assert User.objects.get(pk=owner.pk).is_active
    for project in (first, second):
        set_role(project, username=heir.username, role=Role.OWNER)
    put_out(root, owner, way)
    assert not User.objects.filter(pk=owner.pk, is_active=True).exists()


@pytest.mark.parametrize("rival", ["removal", "deletion"])
def test_of_two_owners_who_go_at_once_one_stays(root, rival):
    one, two = account("one"), account("two")
    project = create_project(name="Shared", owner=one)
    set_role(project, username="two", role=Role.OWNER)
    leave = [lambda u=user: u.client.post(admin_url(project, "remove_member", u.pk)) for user in (one, two)]
    at_once(leave[0], leave[1] if rival == "removal" else lambda: put_out(root, two, "delete"))
    assert Membership.objects.get().role == Role.OWNER


def test_an_owner_changes_and_removes_a_member_from_the_list(admin, project, researcher):
    colleague = account("colleague")
    admin.post(admin_url(project, "team"), {"username": "colleague", "role": Role.VIEWER})
    url = project.get_absolute_url()
    change, remove = [link for link in Page(url, admin.get(url)).links if "/team/" in link][1:]
    assert "“colleague” is now an editor." in admin.post(change, {"role": Role.EDITOR}, follow=True).text
    assert "Remove colleague from the project?" in admin.get(remove).text
    assert roles(project) == {"researcher": Role.OWNER, "colleague": Role.EDITOR}
    assert [colleague.client.post(each, {"role": Role.OWNER}).status_code for each in (change, remove)] == [
        403
    ] * 2
    admin.post(remove)
    assert roles(project) == {"researcher": Role.OWNER}
    assert admin.post(change, {"role": Role.OWNER}).status_code == 404


def test_adding_a_member_again_changes_no_role(admin, project):
    again = admin.post(admin_url(project, "team"), {"username": "researcher", "role": Role.VIEWER})
    assert ("is a member already" in again.text, roles(project)) == (True, {"researcher": Role.OWNER})


def test_an_owner_leaves_only_once_another_is_active(admin, project, researcher):
    heir, leave = account("heir", is_active=False), admin_url(project, "remove_member", researcher.pk)
    set_role(project, username=heir.username, role=Role.OWNER)
    assert "needs an owner" in admin.post(leave).text
    assert (
        "needs an owner" in admin.post(admin_url(project, "change_member", researcher.pk), {"role": 1}).text
    )
    User.objects.update(is_active=True)
    assert admin.post(leave).url == reverse("admin:index")
    assert roles(project) == {"heir": Role.OWNER}
