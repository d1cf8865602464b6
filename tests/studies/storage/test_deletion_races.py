"""A project's deletion meets the work that is going on in it."""

from itertools import count

import pytest

from cogsite.common import bulk_delete, locking
from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from studies.models import Project, Response, Stimulus
from studies.stimuli.uploads.importing import start_upload
from studies.storage import deletion
from tests.support.builders import Visitor, make_sets, open_study, picture, run_jobs, stored_files, upload
from tests.support.racing import interrupted

# A deletion has many statements, and most are alike.
STRIDE = 13


def answering(study):
    visitor = Visitor(study).enrol()

    def answer_and_finish():
        replies = [visitor.answer(2, {"order": [0, 1, 2]}), visitor.finish()]
        assert {reply.status_code for reply in replies} <= {200, 400, 404}

    return answer_and_finish


def uploading(study):
    collection = study.project.collections.create(name="More")
    started = start_upload(collection=collection, uploaded=[("a.png", upload("a.png", picture()))])
    return lambda: attempts.run(started.job_id)


@pytest.mark.parametrize("batch_rows", [100, 2000], ids=["by a worker", "at once"])
@pytest.mark.parametrize("prepare", [answering, uploading])
def test_the_deletion_wins_and_leaves_nothing(transactional_db, monkeypatch, prepare, batch_rows):
    monkeypatch.setattr(bulk_delete, "BATCH_ROWS", batch_rows)
    monkeypatch.setattr(locking, "LONGEST_PAUSE_S", 0)
    before = stored_files()
    for statement in count(2, STRIDE):
        project = Project.objects.create(name="Doomed")
        work = prepare(open_study(make_sets(project, 1)))
        if not interrupted(lambda row=project: deletion.delete_with_files(row), work, before=statement):
            break
        run_jobs()
        assert not any(model._base_manager.exists() for model in (Project, Response, Stimulus, Job))
        assert stored_files() == before
    assert statement > STRIDE
