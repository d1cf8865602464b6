import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from revision.models import Run
from revision.revising import reviser_for
from studies.models import Collection
from studies.stimuli.uploads.importing import start_upload
from tests.support.builders import run_jobs, upload

QUICK = {"backbone": "resnet18", "steps": 1, "patches": 196, "marginals_per_context": 49, "seed": 7}


@pytest.fixture(autouse=True)
def fresh_reviser():
    reviser_for.cache_clear()


@pytest.fixture
def form():
    return {"preset": "natural", "conditions": ["cog_plus", "cog_minus"], **QUICK}


@pytest.fixture
def submit(admin, project, form):
    """Uploads the photographs and posts the form for a run."""

    def submit(photographs, **fields):
        uploaded = [(f"{name}.png", upload(name, data)) for name, data in photographs.items()]
        source = start_upload(collection=Collection(project=project, name="c"), uploaded=uploaded).collection
        run_jobs()
        return admin.post(reverse("admin:revision_run_add"), {"source": source.pk, **form, **fields})

    return submit


@pytest.fixture
def start(submit):
    def start(photographs, **fields):
        assert submit(photographs, **fields).status_code == 302
        return Run.objects.first().output

    return start


@pytest.fixture
def command():
    def command(*arguments):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
        errors = io.StringIO()
        call_command("revise", *options, *arguments, stdout=io.StringIO(), stderr=errors)
        return errors.getvalue()

    return command
