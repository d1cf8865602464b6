"""An erasure beside everything that makes a report or a data set, in two threads on real connections."""

import itertools
import logging
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection

from analysis.analyses import KINDS
from analysis.models import Analysis, Dataset
from analysis.sources import sources_of, standing_of
from analysis.study_reports import start_study_reports
from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from studies import erasure
from tests.builders import Visitor, admin_url, make_images, opened, rating_study, run_jobs, stored_files

# Long enough for the other side to finish, or to come to a lock.
HEAD_START_S = 0.15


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


def on_own_connection(work):
    try:
        return work()
    finally:
        connection.close()


def interrupted(first, second, *, when):
    """Does `first`, and starts `second` before the first query that `when` accepts. False if none was."""
    with ThreadPoolExecutor(1) as pool:
        started = []

        def before_query(execute, sql, *arguments):
            if not started and when(sql):
                started.append(pool.submit(on_own_connection, second))
                wait(started, HEAD_START_S)
            return execute(sql, *arguments)

        with connection.execute_wrapper(before_query):
            first()
        for future in started:
            future.result()
    return bool(started)


def at_query(number, tables):
    """Of those that name one of these tables."""
    counter = itertools.count()
    return lambda sql: any(table in sql for table in tables) and next(counter) == number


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
    tables = ("analysis_", "jobs_job", "studies_response")
    for number in itertools.count():
        leaver = Visitor(survey).complete().row
        run_jobs()
        work = prepare(survey, admin)

        def erase(pk=leaver.pk):
            erasure.erase(survey.participants.get(pk=pk), by="")

        sides = (erase, work) if erasure_first else (work, erase)
        if not interrupted(*sides, when=at_query(number, tables)):
            break
        check_forgotten(leaver)
    assert number > 2
    # A job that deadlocks is tried again, and only its warning tells.
    assert [record.message for record in caplog.records if record.levelno >= logging.WARNING] == []
