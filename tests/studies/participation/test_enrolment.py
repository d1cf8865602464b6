import pytest

from studies import design
from studies.models import Participant, Slot
from studies.participation.api import signed_tokens
from tests.support.builders import Visitor, admin_url, exported, make_sets, open_study


def preview_of(study, position=0):
    return Visitor(
        study, **{"pass": signed_tokens.sign(study, signed_tokens.RehearsalToken("preview", position))}
    )


def test_nothing_is_stored_before_consent(study):
    assert Visitor(study).enrol(consented=False).refused == "consent_needed"
    assert not Participant.objects.exists()


@pytest.mark.parametrize(("sets", "expected"), [(4, 4), (25, 20)])
def test_a_participant_gets_twenty_different_sets_or_all(project, sets, expected):
    trials = Visitor(open_study(make_sets(project, sets))).enrol().row.trials.filter(block__kind="ranking")
    assert len({trial.plan["set"] for trial in trials}) == len(trials) == expected


def test_one_id_enrols_once_from_any_browser_and_resumes_where_it_left(study):
    first = Visitor(study, participant="abc").enrol()
    first.answer(1, {})
    second = Visitor(study, participant="abc").enrol(consented=False)
    assert second.row == first.row
    assert [trial["answered"] for trial in second.session["trials"]] == [True, False, False, False, False]
    assert second.row.incidents.get().gap_s > 0


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_stopping_a_study_turns_away_only_newcomers(study, state):
    started = Visitor(study).enrol()
    design.set_state(study, state, by="")
    assert Visitor(study).enrol().refused == state
    assert started.enrol().answer_all().finish().status_code == 200


def test_a_draft_admits_only_previews(draft):
    assert Visitor(draft).enrol().refused == "draft"
    assert preview_of(draft).complete().row.kind == "preview"


def test_previews_repeat_from_any_block_and_count_for_nothing(triples):
    study = open_study(triples, target=1)
    assert len(preview_of(study).complete().session["trials"]) == 5
    assert len(preview_of(study, 3).enrol(consented=False).session["trials"]) == 4
    study.refresh_from_db()
    assert (study.state, study.is_frozen) == ("open", False)
    assert not Slot.objects.exists()
    assert exported(study, "responses.csv") == exported(study, "responses.csv", simulated=True) == []


def test_a_pass_for_another_study_does_not_enrol_anyone(study, triples):
    signed = signed_tokens.sign(open_study(triples), signed_tokens.RehearsalToken("preview"))
    assert Visitor(study, **{"pass": signed}).enrol().refused == "bad_link"


def test_dropping_a_set_counts_until_the_first_participant(study, triples, admin):
    first, second, *_ = triples.sets.all()
    admin.post(admin_url(triples, "drop"), {"set": first.pk})
    Visitor(study).enrol()
    admin.post(admin_url(triples, "drop"), {"set": second.pk})
    for visitor in (Visitor(study), preview_of(study)):
        shown = {trial.plan["set"] for trial in visitor.enrol().row.trials.filter(block__kind="ranking")}
        assert shown == {"scene 1", "scene 2", "scene 3"}


def test_a_study_with_a_real_participant_cannot_be_edited(study, admin):
    block = study.blocks.get(kind="instructions")
    url = admin_url(study, "edit_block", block.pk)
    assert admin.post(url, {"title": "First", "text": "x"}).status_code == 302
    Visitor(study).enrol()
    assert "cannot change" in admin.post(url, {"title": "Second", "text": "x"}).text
    admin.post(admin_url(study, "arrange_block", block.pk), {"remove": ""})
    assert study.blocks.get(kind="instructions").title == "First"


def test_a_study_with_nothing_to_show_does_not_open(draft, triples, admin):
    triples.sets.update(dropped=True)
    assert "no sets to rank" in admin.post(admin_url(draft, "set_state"), {"state": "open"}, follow=True).text
    draft.refresh_from_db()
    assert draft.state == "draft"
