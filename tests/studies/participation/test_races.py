"""An erasure meets each thing that a participant or a researcher can do, at every statement of either."""

from itertools import count

import pytest
from django.db import connection, transaction
from django.test import Client

from cogsite.jobs import attempts
from cogsite.jobs.models import Job
from studies.models import Participant, Response
from studies.participation import answering
from studies.quality import review
from studies.storage import write_ahead_log
from tests.studies.participation.test_erasure import stored_anywhere
from tests.support.builders import (
    Visitor,
    admin_url,
    coverage_of,
    make_images,
    make_sets,
    open_study,
    opened,
    rating_study,
    run_jobs,
)
from tests.support.racing import interrupted, started_beside

INCIDENT = {"kind": "image_retry", "trial_number": 2}
# How far the participant has come, and what happens to them.
ACTIONS = {
    "answer": (Visitor.enrol, lambda who, post: who.answer(2, {"order": [0, 1, 2]})),
    "image": (Visitor.enrol, lambda who, post: who.image(2, 0)),
    "incident": (Visitor.enrol, lambda who, post: who.call("post", "/api/participant/incidents", INCIDENT)),
    "reload": (Visitor.enrol, lambda who, post: who.open_link(consented=False)),
    "finish": (lambda who: who.enrol().answer_all(), lambda who, post: who.finish()),
    "override": (Visitor.complete, lambda who, post: post("use", use="exclude", reason="x")),
    "payment": (Visitor.enrol, lambda who, post: post("pay", payment="pay")),
    "mark": (Visitor.enrol, lambda who, post: post("mark_as_test", reason="x")),
    "erase": (Visitor.enrol, lambda who, post: post("erase", csrfmiddlewaretoken="")),
}


@pytest.mark.parametrize(
    ("name", "erasure_first"), [*((name, False) for name in ACTIONS), ("answer", True), ("payment", True)]
)
def test_an_erasure_wins_and_nothing_fails(project, researcher, name, erasure_first):
    study = open_study(make_sets(project, 1), target=100)
    bystander = Visitor(study).enrol()
    prepare, act = ACTIONS[name]
    admin = Client()
    admin.force_login(researcher)
    for statement in count():
        visitor = prepare(Visitor(study))
        person = visitor.row

        def action(visitor=visitor, person=person):
            reply = act(visitor, lambda page, **form: admin.post(admin_url(person, page), form))
            assert reply.status_code in (200, 302, 400, 404)

        first, second = (visitor.withdraw, action) if erasure_first else (action, visitor.withdraw)
        if not interrupted(first, second, before=statement):
            break
        assert list(Participant.objects.all()) == [bystander.row]
        assert not Response.objects.exists()
        assert not study.changes.filter(text__contains=person.code)
        assert coverage_of(study) == {1}
    assert statement > 1


def rater(study, rating=None):
    """Has answered everything, and has yet to finish."""
    visitor = Visitor(study).enrol()
    Response.objects.bulk_create(
        Response(
            trial=trial,
            answer={"ratings": {"exciting": rating or 1 + sum(trial.stimuli) % 5}},
            response_ms=4000,
        )
        for trial in visitor.row.trials.all()
    )
    return visitor


@pytest.fixture
def rated(project):
    study = opened(rating_study(make_images(project, 42)))
    for _ in range(8):
        rater(study).finish()
    return study


def test_the_last_finisher_is_screened_by_a_job_that_was_waiting_already(rated):
    last = rater(rated, rating=3)
    with transaction.atomic():
        answering.finish(last.row)
        worker = started_beside(run_jobs, for_seconds=1)
    worker.result()
    run_jobs()
    assert last.row.status == "excluded"


def test_a_comparison_that_was_overtaken_leaves_the_newer_verdicts(rated, monkeypatch):
    slow = attempts.claim(Job.objects.get().pk)
    last = rater(rated, rating=3)
    findings = list(review._rater_findings(rated, "real"))
    last.finish()
    run_jobs()
    monkeypatch.setattr(review, "_rater_findings", lambda *_: findings)
    review.compare_raters(slow)
    assert last.row.status == "excluded"


def test_a_long_read_delays_only_the_emptying_of_the_log(study):
    leaver = Visitor(study, participant="id-of-leaver").complete()
    reader = connection.copy()
    with reader.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("SELECT count(*) FROM studies_response")
        assert leaver.withdraw()
        assert Visitor(study).complete().row.included
    reader.close()
    write_ahead_log.empty_if_due()
    assert stored_anywhere("id-of-leaver") == []
