"""The admin's own styles, where they meet Django's."""

import pytest

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from tests.browser.steps import PHONE, press
from tests.studies.tables.test_ratings import MEANS
from tests.support.builders import Visitor, admin_url, make_sets, open_study


def logged_in(page, admin, live_server):
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": live_server.url} for name, each in admin.cookies.items()]
    )
    return page


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_the_icon_of_an_error_stays_clear_of_its_text(new_page, live_server, admin, project, screen):
    study = open_study(make_sets(project, 2))
    Visitor(study).enrol()
    page = logged_in(new_page(**screen), admin, live_server)
    page.goto(live_server.url + study.get_absolute_url())
    press(page, "Make a report")
    page.wait_for_load_state()
    icon_left, icon_width, text_left = page.locator(".messagelist .error").evaluate(
        """message => ["backgroundPositionX", "backgroundSize", "paddingLeft"]
            .map(name => parseFloat(getComputedStyle(message)[name]))"""
    )
    assert icon_left + icon_width < text_left


def test_long_names_fit_a_phone(new_page, live_server, admin, project):
    long = "an_export_from_the_survey_tool_with_a_long_name_2027"
    project.name = long
    project.save()
    means = MEANS.assign(**{long: MEANS.iloc[:, 0]})
    first, second = (
        save_dataset(
            project,
            AttributeTable.from_means(long + ending, means.set_axis([f"{n}{ending}" for n in range(20)])),
        )
        for ending in (".jpg", ".png")
    )
    page = logged_in(new_page(viewport={"width": 360, "height": 740}), admin, live_server)
    for path in (
        first.get_absolute_url(),
        first.get_absolute_url() + "from-attributes/",
        f"{admin_url(project, 'new_model')}?data={first.pk}&data={second.pk}",
    ):
        assert page.goto(live_server.url + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    assert page.locator("table.overlap").bounding_box()["width"] < 360
    # Its wide button must not squeeze the heading into a column of letters.
    assert page.get_by_role("heading", name="Image names Join the 20").bounding_box()["height"] < 80
