"""An erasure beside everything that makes a report or a data set, in two threads on real connections."""

import logging
from copy import copy
from functools import partial

import pytest
from django.db import connection

from analysis.datasets.storage import datasets_from_study, table_of
from analysis.models import Analysis, Dataset
from analysis.results.jobs import KINDS
from analysis.results.sources import sources_of, standing_of
from analysis.results.study_reports import start_study_reports
from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from studies.participation import erasure
from tests.support.builders import (
    Visitor,
    admin_url,
    make_images,
    opened,
    rating_study,
    run_jobs,
    stored_files,
)
from tests.support.racing import interrupted

SHARED_TABLES = ("analysis_", "jobs_job", "studies_response")


@pytest.fixture
def survey(project, monkeypatch):
    # The statistics touch no row, and would take a second in every round.
    results = {"report.html": b"<main>", "summary.json": b"{}"}
    monkeypatch.setattr(KINDS["ratings"], "compute", lambda *_: results)
    study = opened(rating_study(make_images(project, 2)))
    Visitor(study).complete()
    return study


def waiting_report(study):
    return start_study_reports(study=study, simulated=False)[0]


def pressing(admin, url):
    def press():
        assert admin.post(url, {"post": "yes"}).status_code == 302

    return press


def starting(study, admin):
    press = pressing(admin, admin_url(study, "make_report"))
    return lambda: (press(), run_jobs())


def running(study, admin):
    job = waiting_report(study).job
    return lambda: attempts.run(job.pk)


def retrying(study, admin):
    report = waiting_report(study)
    report.jobs.update(state=Job.State.FAILED)
    press = pressing(admin, admin_url(report, "retry"))
    return lambda: (press(), run_jobs())


def repeating(study, admin):
    report = waiting_report(study)
    run_jobs()
    press = pressing(admin, admin_url(report, "run_again"))
    return lambda: (press(), run_jobs())


def deleting(study, admin):
    return pressing(admin, admin_url(waiting_report(study), "delete"))


def making_a_data_set(study, admin):
    return pressing(admin, admin_url(study, "make_dataset"))


def statements_of(action):
    statements = []

    def note(execute, sql, *arguments):
        statements.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        action()
    return statements


def check_forgotten(leaver):
    run_jobs()
    assert list(Job.objects.exclude(state=Job.State.DONE).values_list("state", "error")) == []
    assert [path for path in stored_files() if leaver.code.encode() in path.read_bytes()] == []
    kept = {"/".join(path.parts[-3:]) for path in stored_files()}
    for report in Analysis.objects.all():
        assert report.results
        assert set(report.files.values()) <= kept
    for result in (*Analysis.objects.all(), *Dataset.objects.all()):
        if any(leaver.pk in source.included for source in sources_of(result)):
            assert any("been erased" in notice for notice in standing_of(result).notices)
        result.delete()


@pytest.mark.parametrize("erasure_first", [False, True], ids=["interrupted by it", "interrupting it"])
@pytest.mark.parametrize("prepare", [starting, running, retrying, repeating, deleting, making_a_data_set])
def test_an_erasure_at_any_moment_fails_nothing_and_leaves_no_name(
    prepare, erasure_first, survey, admin, caplog
):
    def next_round():
        leaver = Visitor(survey).complete().row
        run_jobs()
        sides = [prepare(survey, admin), partial(erasure.erase, copy(leaver), by="")]
        return leaver, *(reversed(sides) if erasure_first else sides)

    leaver, first, second = next_round()
    moments = [
        place for place, sql in enumerate(statements_of(first)) if any(each in sql for each in SHARED_TABLES)
    ]
    second()
    check_forgotten(leaver)
    assert len(moments) > 2
    for moment in moments:
        leaver, first, second = next_round()
        assert interrupted(first, second, before=moment)
        check_forgotten(leaver)
    # A job that deadlocks is tried again, and only its warning tells.
    assert [record.message for record in caplog.records if record.levelno >= logging.WARNING] == []


def test_two_data_sets_made_at_once_get_different_names(survey):
    make = partial(datasets_from_study, study=survey, simulated=False)
    after_naming = (
        next(place for place, sql in enumerate(statements_of(make)) if "analysis_dataset" in sql) + 1
    )
    assert interrupted(make, make, before=after_naming)
    names = {(dataset.name, table_of(dataset).name) for dataset in Dataset.objects.all()}
    assert names == {(name, name) for name in ("Survey", "Survey (2)", "Survey (3)")}
