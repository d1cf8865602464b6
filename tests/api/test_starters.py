"""The texts that a study starts with are in its language, or the study's page says that they are not."""

import pytest
from django.urls import reverse

from studies import design, words
from studies.blocks import TYPES
from studies.design.advice import advice
from studies.models import Study
from studies.participation import places
from tests.support.builders import admin_url, make_images, rating_study

GERMAN = words.starters("de")


def texts(study):
    study.refresh_from_db()
    found = {study.title}
    for block in study.blocks.all():
        found |= {
            block.title,
            block.text,
            block.settings.get("first_label"),
            block.settings.get("last_label"),
        }
    return set(filter(None, found))


def about_english(study):
    study.refresh_from_db()
    return [line for line in advice(study) if "English" in line]


@pytest.mark.parametrize("language", ["de", "es", "fr"])
def test_each_language_has_every_word_and_its_own_starters(language):
    own, english = words._read(language), words._read("en")
    assert own.keys() == english.keys()
    assert own["starters"].keys() == english["starters"].keys()
    assert not set(own["starters"].values()) & set(english["starters"].values())


def test_the_form_for_a_new_study_translates_what_was_left_untouched(admin, triples):
    url = reverse("admin:studies_study_add")
    form = admin.get(url).context["form"]
    values = {field.name: str(field.value() or "").replace("\n", "\r\n") for field in form}
    own = {"name": "Pilot", "collection": triples.pk, "language": "de", "last_label": "am mühsamsten"}
    assert admin.post(url, values | own).status_code == 302
    study = Study.objects.get()
    assert texts(study) - set(GERMAN.values()) == {"am mühsamsten"}
    assert about_english(study) == []
    assert any("consent text is still the sample" in line for line in advice(study))


def test_new_blocks_start_in_the_language_and_given_texts_stay(admin, api, project, triples):
    created = api.ok("post", f"projects/{project.pk}/studies", {"name": "Pilot", "language": "de"})
    study = Study.objects.get(pk=created["id"])
    for kind in TYPES:
        form = admin.get(admin_url(study, "add_block", kind)).context["form"]
        assert form["title"].value() == GERMAN[f"{kind}_title"]
    design.add_block(study, "consent", {}, by="")
    api.ok("post", f"studies/{study.pk}/blocks", {"kind": "ranking", "settings": {"collection": triples.pk}})
    assert texts(study) <= set(GERMAN.values())
    api.ok(
        "post", f"studies/{study.pk}/blocks", {"kind": "questionnaire", "settings": {"title": "About you"}}
    )
    assert about_english(study) == [
        "The study is in Deutsch, but “About you” still has English in its heading."
    ]


def test_starters_follow_a_change_of_language_and_reworded_ones_are_noticed(admin, draft):
    consent = draft.blocks.first()
    design.change_block(consent, {"title": consent.title, "text": f"{consent.text} Ask Ada."}, by="")
    english = texts(draft)
    places.change_settings(draft, {"language": "de"}, by="")
    assert texts(draft) - set(GERMAN.values()) == {consent.text}
    assert "“Bevor Sie beginnen” still has English in its text." in admin.get(draft.get_absolute_url()).text
    places.change_settings(draft, {"language": "en"}, by="")
    assert texts(draft) == english
    assert about_english(draft) == []


def test_a_study_stored_with_english_starters_is_told_of_each(draft):
    Study.objects.update(language="fr")
    title, consent, instructions, ranking = about_english(draft)
    assert "title for participants" in title
    assert "its heading and its text" in consent and "its heading and its text" in instructions
    assert "the word for the first rank and the word for the last rank" in ranking


def test_library_attributes_are_noticed_until_question_and_anchors_are_translated(project):
    study = rating_study(make_images(project, 1), ["sharp"])
    places.change_settings(study, {"language": "de"}, by="")
    attribute = project.attributes.get(key="sharp")
    for name, text in {"question": "Ist das Bild scharf?", "anchors": "Unscharf\nScharf"}.items():
        assert "“sharp”" in about_english(study)[0]
        setattr(attribute, name, text)
        design.save_attribute(attribute, by="")
    assert about_english(study) == []
