import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from studies import design
from studies.projects.access import create_project
from tests.support.builders import make_sets


def pytest_collection_modifyitems(config, items):
    """On servers, run what uses a database. Without them, run all but what needs them."""

    def wanted(item):
        if connection.vendor == "sqlite":
            return not item.get_closest_marker("servers")
        marked = any(item.get_closest_marker(name) for name in ("django_db", "installation", "servers"))
        return marked or {"db", "transactional_db", "live_server"} & set(item.fixturenames)

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


@pytest.fixture
def researcher(transactional_db):
    # Real commits, because jobs, heartbeats and browsers use connections of their own.
    return User.objects.create_user("researcher")


@pytest.fixture
def admin(researcher):
    client = Client()
    client.force_login(researcher)
    return client


@pytest.fixture
def project(researcher):
    return create_project(name="Recognition", owner=researcher)


@pytest.fixture
def triples(project):
    return make_sets(project, 4)


@pytest.fixture
def draft(triples):
    return design.create_task_study("ranking", collection=triples, name="Pilot", by="researcher")


@pytest.fixture
def study(draft):
    design.set_state(draft, "open", by="researcher")
    return draft
