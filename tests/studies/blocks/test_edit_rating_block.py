import pytest

from cogsite.errors import InputError
from studies import design
from tests.support.builders import admin_url, outdated_clone


@pytest.fixture
def block(project):
    return outdated_clone(project)


def save(admin, block, also=(), without=()):
    """Sends the page back as a browser would: ticked boxes go in the order in which they stand."""
    url = admin_url(block.study, "edit_block", block.pk)
    form = admin.get(url).context["form"]
    ticked = {*form["attributes"].value(), *also} - {*without}
    keys = [str(box.data["value"]) for box in form["attributes"] if str(box.data["value"]) in ticked]
    values = {field.name: field.value() for field in form if field.value() is not None}
    assert admin.post(url, values | {"attributes": keys, "screens": 9}).status_code == 302
    block.refresh_from_db()
    assert block.settings["screens"] == 9
    return block.settings["attributes"]


def test_saving_keeps_the_order_and_wording_of_the_attributes(admin, block):
    before = block.settings["attributes"]
    assert save(admin, block) == before


def test_a_newly_ticked_attribute_comes_last_and_leaves_the_others_alone(admin, project, block):
    _, *kept = block.settings["attributes"]
    added = project.attributes.exclude(key="exciting").first()
    assert save(admin, block, also=[added.key], without=["funny"]) == [*kept, added.snapshot()]


def test_the_page_shows_the_wording_that_participants_get(admin, block):
    page = admin.get(admin_url(block.study, "edit_block", block.pk)).text
    assert "How exciting is this picture? (differs from the library)" in page
    assert page.count("differs from the library") == 2
    assert "Thrilling?" not in page


def test_saving_an_attribute_in_the_library_brings_the_clone_up_to_date(project, block):
    design.save_attribute(project.attributes.get(key="exciting"), by="")
    block.refresh_from_db()
    assert block.settings["attributes"][1]["question"] == "Thrilling?"


def test_a_rename_cannot_give_a_block_one_key_twice(admin, block, project):
    crisp = project.attributes.get(key="crisp")
    assert [each["key"] for each in save(admin, block, also=["crisp"])][-2:] == ["sharp", "crisp"]
    crisp.key = "sharp"
    with pytest.raises(InputError, match="already asks"):
        design.save_attribute(crisp, by="")
    assert project.attributes.filter(key="crisp").exists()
