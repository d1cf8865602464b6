import html
import json
import re

import pytest

from analysis.models import Analysis
from cogsite.errors import InputError
from studies import design
from studies.quality.settings import default_rules
from studies.stimuli.images import condition_order
from tests.support.builders import (
    Visitor,
    admin_url,
    exported,
    make_images,
    make_sets,
    open_study,
    opened,
    rating_study,
    run_jobs,
)


def flags(visitor):
    return {flag.rule: flag.excludes for flag in visitor.row.flags.all()}


def wrong_on_checks(trial):
    if "expected" in trial.plan:
        return {"order": [(trial.plan["expected"] + step) % 3 for step in (1, 2, 0)]}
    return None


def by_condition(reverse):
    def answer(trial):
        shown = trial.plan.get("conditions", [])
        return {
            "order": sorted(range(len(shown)), key=lambda at: condition_order(shown[at]), reverse=reverse)
        }

    return answer


def test_an_attentive_participant_meets_no_rule(project):
    study = open_study(make_sets(project, 12), {"attention_checks": 2, "repeats": 3})
    visitor = Visitor(study).complete(lambda trial: trial.kind != "check" and by_condition(False)(trial))
    assert flags(visitor) == {}
    assert visitor.row.included


def test_checks_and_repeats_look_like_any_other_trial(project):
    study = open_study(make_sets(project, 6), {"attention_checks": 2, "repeats": 2})
    gold = make_sets(project, 1, conditions=["clear", "blurred", "blank"]).stimuli.first()
    design.add_example(study.blocks.last(), kind="check", stimulus=gold, by="")
    visitor = Visitor(study).enrol()
    described = {json.dumps(trial | {"number": 0}) for trial in visitor.session["trials"][1:]}
    assert len(visitor.session["trials"]) == 12
    assert len(described) == 1
    assert all(visitor.image(number, 0).status_code == 200 for number in range(2, 13))


def test_failed_attention_excludes_holds_payment_and_deletes_nothing(project):
    study = open_study(make_sets(project, 4), {"attention_checks": 2}, target=1)
    careless = Visitor(study).complete(wrong_on_checks)
    assert flags(careless) == {"attention": True}
    assert (careless.row.status, careless.row.payment) == ("excluded", "review")
    checks = [row["passed"] for row in exported(study, "responses.csv") if row["trial_kind"] == "check"]
    assert checks == ["false", "false"]
    assert Visitor(study).complete().row.included


def test_a_known_answer_excludes_but_still_pays(project, triples):
    study = open_study(triples)
    gold = make_sets(project, 1, conditions=["original", "blurred", "blank"]).stimuli.first()
    design.add_example(study.blocks.last(), kind="check", stimulus=gold, by="")
    visitor = Visitor(study).complete(wrong_on_checks)
    assert flags(visitor) == {"known_answers": True}
    assert visitor.row.payment == "pay"


@pytest.mark.parametrize("kind", ["ranking", "rating"])
def test_the_hypothesis_cannot_be_made_a_known_answer(triples, kind):
    block = (open_study(triples) if kind == "ranking" else rating_study(triples)).blocks.last()
    example = {"stimulus": triples.stimuli.first(), "attribute": "exciting", "lowest": 4, "highest": 5}
    with pytest.raises(InputError, match="under study"):
        design.add_example(block, kind="check", by="", **example)
    assert not block.examples.exists()


def test_position_speed_inconsistency_and_automation_are_each_named(project):
    study = open_study(make_sets(project, 12), {"repeats": 4})
    consistent = by_condition(False)
    assert flags(Visitor(study).complete(lambda trial: {"order": [0, 1, 2]}))["same_position"]
    assert flags(Visitor(study).complete(consistent, response_ms=400)) == {
        "too_fast": True,
        "automation": False,
    }
    assert flags(Visitor(study).complete(lambda trial: by_condition(trial.kind == "repeat")(trial))) == {
        "repeats": False
    }
    robot = Visitor(study).enrol()
    robot.answer(2, consistent(robot.row.trials.get(number=2)), viewing={"automated": True})
    assert flags(robot.complete(consistent)) == {"automation": False}
    assert "too_fast: Took a median of 200 ms" in exported(study, "participants.csv")[1]["flags"]


def test_preferring_the_opposite_of_everyone_is_no_ground_in_a_ranking(project):
    study = open_study(make_sets(project, 20))
    visitors = [Visitor(study).complete(by_condition(reverse)) for reverse in [False] * 5 + [True]]
    assert all(flags(visitor) == {} for visitor in visitors)


@pytest.mark.parametrize(
    ("has_conditions", "rules", "expected"),
    [
        (False, {}, {"disagreement": False}),
        (False, {"disagreement": "exclude"}, {"disagreement": True}),
        (True, {"disagreement": "exclude"}, {}),
    ],
)
def test_disagreement_excludes_only_if_asked_and_no_conditions_are_compared(
    project, has_conditions, rules, expected
):
    study = opened(rating_study(make_sets(project, 14) if has_conditions else make_images(project, 42)))
    design.set_rules(study, study.rules | rules, by="")

    def rater(turn):
        return Visitor(study).complete(
            lambda trial: trial.stimuli and {"ratings": {"exciting": turn(1 + trial.stimuli[0] % 5)}}
        )

    honest = [rater(lambda truth: truth) for _ in range(9)]
    contrary, constant = rater(lambda truth: 6 - truth), rater(lambda truth: 3)
    run_jobs()
    assert all(visitor.row.included for visitor in honest)
    assert flags(constant) == {"straight_line": True}
    assert flags(contrary) == expected
    assert contrary.row.included != any(expected.values())
    # With nobody left to disagree with, a verdict that rested on the erased must go.
    assert all(visitor.withdraw() for visitor in honest)
    run_jobs()
    assert (flags(contrary), contrary.row.included) == ({}, True)


def test_a_rules_link_lists_only_those_whom_it_flagged(triples, admin):
    study = open_study(triples, {"attention_checks": 2})
    careless, fast = Visitor(study).complete(wrong_on_checks), Visitor(study).complete(response_ms=50)
    (link,) = re.findall(r'href="([^"]+)">Too fast<', admin.get(study.get_absolute_url()).text)
    listed = admin.get(html.unescape(link)).text
    assert fast.row.code in listed
    assert careless.row.code not in listed


def test_an_override_is_logged_and_moves_the_place(triples, admin):
    study = open_study(triples, target=1)
    person = Visitor(study).complete().row
    admin.post(admin_url(person, "use"), {"use": "exclude", "reason": "Said they were not looking"})
    study.refresh_from_db()
    assert study.state == "open"
    assert study.changes.filter(by="researcher", text__contains="not looking").exists()
    assert exported(study, "participants.csv")[0]["payment"] == "pay"
    admin.post(admin_url(person, "use"), {"use": "", "reason": "A mistake"})
    study.refresh_from_db()
    assert study.state == "closed"
    assert set(study.blocks.last().slots.values_list("assigned", flat=True)) == {1}


def test_rules_are_set_before_answers_and_not_after(study, admin):
    admin.post(admin_url(study, "rules"), default_rules() | {"too_fast": "off"})
    assert flags(Visitor(study).complete(response_ms=50)) == {}
    assert "cannot change" in admin.post(admin_url(study, "rules"), default_rules()).text


@pytest.mark.parametrize("kind", ["ranking", "rating"])
def test_reports_show_results_with_and_without_exclusions(triples, admin, kind):
    study = open_study(triples) if kind == "ranking" else opened(rating_study(triples))
    for response_ms in (None, None, None, 50):
        Visitor(study).complete(response_ms=response_ms)
    admin.post(admin_url(study, "make_report"))
    run_jobs()
    analysis = Analysis.objects.get()
    assert (analysis.summary["participants"], analysis.summary["excluded_participants"]) == (3, 1)
    assert "exclusions.csv" in analysis.results
    assert ("conditions.csv" in analysis.results) == (kind == "rating")
