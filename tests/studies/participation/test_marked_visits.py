import pytest

from studies import design
from studies.models import Study
from studies.participation import marked_visits, places
from tests.studies.test_recruitment import CODES, ids
from tests.support.builders import Visitor, admin_url, coverage_of, exported, open_study, run_jobs

REASON = "=Our own <b>test</b> account"


def mark(admin, visitor, reason=REASON):
    return admin.post(admin_url(visitor.row, "mark_as_test"), {"reason": reason})


def unmark(admin, visitor):
    return admin.post(admin_url(visitor.row, "unmark"), follow=True).text


def now(study):
    return Study.objects.get(pk=study.pk)


def test_a_marked_visit_counts_for_nothing_until_that_is_undone(triples, admin):
    study = open_study(triples, target=1)
    tester = Visitor(study, participant="1").complete()
    before = exported(study, "responses.csv")
    assert mark(admin, tester, " ").status_code == 200
    mark(admin, tester)
    assert (now(study).is_frozen, now(study).state, coverage_of(study)) == (False, "open", {0})
    assert exported(study, "responses.csv") == exported(study, "participants.csv") == []
    assert admin.get(admin_url(study, "payment_list", "approvals")).text == ""
    assert study.changes.filter(by="researcher", text__contains=REASON).exists()
    assert "&lt;b&gt;test" in admin.get(tester.row.get_absolute_url()).text

    unmark(admin, tester)
    assert (now(study).is_frozen, now(study).state, coverage_of(study)) == (True, "closed", {1})
    assert exported(study, "responses.csv") == before


def test_a_real_participant_keeps_the_study_frozen_and_the_mark_can_still_be_undone(study, admin):
    early = Visitor(study).complete()
    mark(admin, early)
    Visitor(study).complete()
    late = Visitor(study).complete()
    mark(admin, late)
    assert (now(study).is_frozen, coverage_of(study)) == (True, {1})
    for visitor in (early, late):
        unmark(admin, visitor)
    assert (study.participants.usable().count(), coverage_of(study)) == (3, {3})


CHANGES = {
    "block": lambda study: design.remove_block(study.blocks.last(), by=""),
    "rules": lambda study: design.set_rules(study, study.rules | {"too_fast": "off"}, by=""),
    "language": lambda study: places.change_settings(study, {"language": "de"}, by=""),
    "images": lambda study: study.blocks.last().collection.sets.filter(name="scene 0").update(dropped=True),
    "images, then someone real": lambda study: CHANGES["images"](study) and Visitor(study).enrol(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_design_ends_the_undoing_and_deletes_no_answer(study, admin, change):
    tester = Visitor(study).complete()
    ranked = [
        ", ".join((row["first"], row["second"], row["third"])) for row in exported(study, "responses.csv")
    ]
    mark(admin, tester)
    kept = exported(study, "tests.csv")
    assert [row["answer"] for row in kept] == ["read", *ranked]
    assert kept[0]["reason"] == f"'{REASON}"
    CHANGES[change](now(study))
    run_jobs()
    assert exported(study, "tests.csv") == kept
    page = unmark(admin, tester)
    assert "must stay a test" in page
    assert ranked[0] in page
    assert tester.row.kind == "test"


def test_a_visit_that_is_marked_part_way_finishes_as_a_test(study, admin):
    tester = Visitor(study).enrol()
    mark(admin, tester)
    assert tester.complete().session["kind"] == "test"
    assert tester.exit["code"]
    assert (now(study).is_frozen, coverage_of(study)) == (False, {0})
    unmark(admin, tester)
    assert (tester.row.status, tester.row.payment) == ("complete", "pay")


def test_a_prolific_test_account_stays_a_test_on_every_later_visit(study, admin):
    admin.post(f"{admin_url(study, 'recruitment')}?platform=prolific", CODES)
    mark(admin, Visitor(study, **ids(1)).complete())
    another_session = Visitor(study, **ids(1) | {"SESSION_ID": "a" * 24}).complete()
    design.add_block(study, "debriefing", {"text": "x"}, by="")
    after_a_change = Visitor(study, **ids(1)).complete()
    for visitor in (another_session, after_a_change):
        assert (visitor.row.kind, visitor.exit["code"], visitor.row.trials.count()) == ("preview", "DONE", 5)
    assert not now(study).is_frozen


def test_a_number_that_was_tried_out_is_free_for_a_real_participant(study, admin):
    testers = []
    for _ in range(2):
        testers.append(Visitor(study, survey_code="4711").complete())
        mark(admin, testers[-1])
    assert Visitor(study, survey_code="4711").complete().row.included
    assert "enrolled with this ID since" in unmark(admin, testers[0])


def test_erasing_the_last_real_participant_or_a_test(study, admin):
    tester, leaver = Visitor(study).complete(), Visitor(study).complete()
    mark(admin, tester)
    assert leaver.withdraw()
    assert not now(study).is_frozen
    assert tester.withdraw()
    assert not marked_visits.marked(study)
    assert not study.changes.filter(text__contains=REASON)


def test_a_test_cannot_finish_once_its_trials_are_set_aside(study, admin):
    tester = Visitor(study).enrol()
    mark(admin, tester)
    CHANGES["rules"](now(study))
    assert tester.finish().status_code == 400
    assert tester.row.state == "started"
