from collections import Counter
from itertools import groupby

import pytest
from django.urls import reverse

from studies import design
from studies.models import Response, Study
from tests.support.builders import Visitor, admin_url, exported, make_images, opened, rating_study

ATTRIBUTE = {"key": "exciting", "question": "Exciting?", "format": "bipolar", "minimum": 1, "maximum": 7}


@pytest.mark.parametrize(("arrangement", "people"), [("together", 6), ("separate", 18)])
def test_balanced_parts_reach_the_target_exactly_and_close_the_study(project, arrangement, people):
    keys = ("exciting", "sharp", "interestingness")
    study = opened(
        rating_study(make_images(project, 10), keys, arrangement=arrangement, ratings_each=3, screens=5)
    )
    assert study.target == people
    for _ in range(people):
        Visitor(study).complete()
    assert Visitor(study).enrol().refused == "closed"
    rows = exported(study, "ratings.csv")
    assert list(Counter((row["image"], row["attribute"]) for row in rows).values()) == [3] * 30
    assert len({(row["participant"], row["image"], row["attribute"]) for row in rows}) == len(rows)


def test_one_attribute_at_a_time_comes_in_unbroken_runs(project):
    images = make_images(project, 4)
    study = rating_study(images, ("exciting", "sharp"), arrangement="separate", attention_checks=2, repeats=2)
    asked = [trial["attributes"] for trial in Visitor(opened(study)).enrol().session["trials"][1:]]
    assert len(asked) == 12
    assert sorted(run for run, _ in groupby(asked)) == [["exciting"], ["sharp"]]


def test_a_participant_rates_every_condition_of_their_sets(triples):
    study = opened(rating_study(triples, screens=7))
    Visitor(study).complete()
    rows = exported(study, "ratings.csv")
    assert list(Counter(row["set"] for row in rows).values()) == [3, 3]
    assert set(Counter(row["condition"] for row in rows).values()) == {2}


@pytest.mark.parametrize(
    "ratings",
    [
        {},
        {"exciting": 3},
        {"exciting": None, "moving": 1},
        {"exciting": 6, "moving": 1},
        {"exciting": 2.5, "moving": 1},
        {"exciting": 3, "moving": True},
        {"exciting": 3, "moving": 1, "sharp": 1},
        [3, 1],
    ],
)
def test_an_incomplete_or_impossible_rating_is_refused(project, ratings):
    visitor = Visitor(opened(rating_study(make_images(project, 1), ("exciting", "moving")))).enrol()
    assert visitor.answer(2, {"ratings": ratings}).status_code == 400
    assert not Response.objects.exists()


def test_cant_tell_is_no_number_and_the_codebook_has_the_questions(project):
    study = opened(rating_study(make_images(project, 1), ("exciting", "moving")))
    Visitor(study).complete(lambda trial: {"ratings": {"exciting": 4, "moving": None}})
    rows = exported(study, "ratings.csv")
    assert [(row["attribute"], row["rating"], row["cant_tell"]) for row in rows] == [
        ("exciting", "4", "false"),
        ("moving", "", "true"),
    ]
    assert "How exciting is this picture? From 1 to 5: Not at all" in str(exported(study, "codebook.csv"))


def test_the_preloaded_attributes_are_all_valid(project):
    for attribute in project.attributes.all():
        attribute.full_clean()
    assert project.attributes.filter(key__in=["realism", "interestingness", "sentiment"]).count() == 3


def test_rewording_reaches_drafts_but_not_studies_with_answers(project, admin):
    images = make_images(project, 1)
    draft, frozen = rating_study(images), opened(rating_study(images))
    Visitor(frozen).enrol()
    url = admin_url(project, "edit_attribute", project.attributes.get(key="exciting").pk)
    assert "need 2 anchors" in admin.post(url, ATTRIBUTE | {"anchors": "a\nb\nc"}).text
    assert "already has" in admin.post(url, ATTRIBUTE | {"anchors": "a\nb", "key": "sharp"}).text
    admin.post(url, ATTRIBUTE | {"anchors": "a\r\nb"})
    assert [study.blocks.last().settings["attributes"][0]["maximum"] for study in (draft, frozen)] == [7, 5]


def test_a_survey_is_made_and_edited_in_the_admin(project, admin):
    images = make_images(project, 2)
    url = f"{reverse('admin:studies_study_add')}?task=rating&collection={images.pk}"
    form = {
        field.name: field.value() for field in admin.get(url).context["form"] if field.value() is not None
    }
    admin.post(url, form | {"name": "Mine", "attributes": ["sharp", "moving"]})
    block = Study.objects.get().blocks.last()
    page = admin.get(admin_url(block.study, "edit_block", block.pk))
    assert page.context["form"]["attributes"].value() == ["sharp", "moving"]
    assert design.problems(block.study) == []


def test_a_set_among_single_images_does_not_unbalance_the_work(project):
    images = make_images(project, 24)
    together = images.sets.create(name="six")
    for stimulus in images.stimuli.all()[:6]:
        images.stimuli.filter(pk=stimulus.pk).update(set=together, condition=stimulus.name)
    study = opened(rating_study(images, screens=12, ratings_each=2))
    screens = [len(Visitor(study).enrol().session["trials"]) - 1 for _ in range(study.target)]
    assert study.target <= 7
    assert all(7 <= count <= 12 for count in screens)
    assert min(study.blocks.last().slots.values_list("assigned", flat=True)) >= 2


def test_a_timed_block_does_not_mark_its_attention_check(project):
    study = opened(rating_study(make_images(project, 2), exposure_ms=100, attention_checks=1))
    visitor = Visitor(study).enrol()
    assert len({str(trial | {"number": 0}) for trial in visitor.session["trials"][1:]}) == 1
    check = visitor.row.trials.get(kind="check").number
    assert visitor.image(check, 1).content == visitor.image(check, 0).content != visitor.image(2, 1).content
