from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from cogsite.jobs import presence
from cogsite.jobs.models import Presence
from studies.models import Participant
from studies.participation import places
from tests.support.builders import Visitor, admin_url, coverage_of, exported, go_idle, open_study


def statuses(study):
    return [row["status"] for row in exported(study, "participants.csv")]


@pytest.mark.parametrize("target", [10, None])
def test_someone_who_paused_past_the_idle_time_counts(triples, target):
    study = open_study(triples, target=target)
    slow = Visitor(study).enrol().answer_all()
    go_idle([slow])
    assert (slow.row.status, coverage_of(study)) == ("dropped_out", {0})
    slow.finish()
    assert (statuses(study), coverage_of(study)) == (["complete"], {1})


def test_an_idle_place_goes_to_someone_else_and_its_owner_is_still_paid(triples):
    study = open_study(triples, target=1)
    slow = Visitor(study).enrol()
    assert Visitor(study).enrol().refused == "full"
    go_idle([slow])
    Visitor(study).complete()
    assert slow.answer_all().finish().json()["code"]
    assert (statuses(study), slow.row.payment) == (["surplus", "complete"], "pay")


def test_a_late_finisher_counts_and_takes_nobodys_place(triples):
    study = open_study(triples, target=1)
    slow = Visitor(study).enrol()
    go_idle([slow])
    successor = Visitor(study).enrol()
    slow.answer_all().finish()
    assert statuses(study) == ["complete", "in_progress"]
    successor.complete()
    assert (statuses(study), coverage_of(study)) == (["complete", "complete"], {2})


def test_answering_keeps_a_place(triples):
    working = Visitor(open_study(triples, target=1)).enrol()
    working.answer(1, {})
    Participant.objects.update(last_seen_at=timezone.now() - timedelta(hours=1))
    places.expire_idle()
    assert working.row.status == "in_progress"


@pytest.mark.parametrize("comeback", [lambda who: who.answer(1, {}), lambda who: who.enrol(consented=False)])
@pytest.mark.parametrize("taken", [False, True])
def test_someone_who_comes_back_is_in_progress_and_gets_the_next_free_place(triples, comeback, taken):
    study = open_study(triples, target=1)
    slow = Visitor(study).enrol()
    go_idle([slow])
    successors = [Visitor(study).enrol()] if taken else []
    comeback(slow)
    places.expire_idle()
    assert (slow.row.status, slow.row.holds_place) == ("in_progress", not taken)
    go_idle(successors)
    assert (slow.row.holds_place, coverage_of(study)) == (True, {1})
    assert Visitor(study).enrol().refused == "full"


@pytest.mark.parametrize("role", [presence.WEB, presence.SWEEPER])
def test_downtime_is_not_idle_time(triples, role):
    def an_hour_passes(*still_running):
        Presence.objects.exclude(role__in=still_running).update(seen_at=F("seen_at") - timedelta(hours=1))

    waiting = Visitor(open_study(triples, target=1)).enrol()
    presence.mark([role])
    an_hour_passes()
    go_idle([waiting])
    presence.mark([role])
    go_idle([waiting])
    assert waiting.row.holds_place
    an_hour_passes(role)
    go_idle([waiting])
    assert waiting.row.status == "dropped_out"


def test_including_someone_surplus_can_be_taken_back(triples, admin):
    study = open_study(triples, target=1)
    slow = Visitor(study).enrol()
    go_idle([slow])
    Visitor(study).complete()
    slow.complete()
    for use, expected in (("include", "complete"), ("", "surplus")):
        admin.post(admin_url(slow.row, "use"), {"use": use, "reason": "x"})
        assert statuses(study) == [expected, "complete"]
    assert coverage_of(study) == {1}


def test_taking_back_an_inclusion_leaves_the_place_that_was_earned(triples, admin):
    study = open_study(triples, target=1)
    slow = Visitor(study).enrol()
    go_idle([slow])
    successor = Visitor(study).enrol()
    slow.answer_all().finish()
    successor.complete()
    for use in ("include", "include", ""):
        admin.post(admin_url(successor.row, "use"), {"use": use, "reason": "x"})
        assert statuses(study) == ["complete", "complete"]
