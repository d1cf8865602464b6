from itertools import product

from studies.models import Participant


def test_the_queries_and_the_project_page_agree_with_each_participants_status(admin, draft):
    for number, (kind, state, holds_place) in enumerate(
        product(Participant.Kind, Participant.State, (True, False))
    ):
        draft.participants.create(kind=kind, state=state, holds_place=holds_place, external_id=number)
    included = {each for each in draft.participants.all() if each.included}
    assert sorted(each.kind for each in included) == sorted(Participant.Kind)
    assert set(draft.participants.included()) == included
    assert set(draft.participants.usable()) == {each for each in included if each.kind == "real"}
    assert ">1 finished<" in admin.get(draft.project.get_absolute_url()).text
