import pytest

from analysis.datasets.storage import table_of
from analysis.fusion.jobs import SEM, start_model
from analysis.fusion.plan import Plan
from studies import design
from tests.analysis.fusion.test_routes_from_tables import imported, previewed
from tests.support.builders import make_sets, run_jobs
from tests.support.everything import make_everything


@pytest.fixture
def busy_project(project):
    """One of everything, with a draft, a preview, and models that are fitted, failed and waiting."""
    make_everything(project, "Everything")
    design.create_task_study("ranking", collection=make_sets(project, 2), name="Draft", by="")
    previewed(project)
    table = table_of(imported(project))
    for text in ("f =~ a + b + c + d", "f =~ a + b + c + d\na ~~ b", "f =~ a + absent", "f =~ a + b + c"):
        run_jobs()
        start_model(SEM, Plan([table], model=text), project=project, title="Model", step="")
    return project
