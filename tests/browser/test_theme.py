"""The admin's own styles, where they meet Django's."""

import pytest

from tests.browser.steps import PHONE, press
from tests.support.builders import Visitor, make_sets, open_study


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_the_icon_of_an_error_stays_clear_of_its_text(new_page, live_server, admin, project, screen):
    study = open_study(make_sets(project, 2))
    Visitor(study).enrol()
    page = new_page(**screen)
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": live_server.url} for name, each in admin.cookies.items()]
    )
    page.goto(live_server.url + study.get_absolute_url())
    press(page, "Make a report")
    page.wait_for_load_state()
    icon_left, icon_width, text_left = page.locator(".messagelist .error").evaluate(
        """message => ["backgroundPositionX", "backgroundSize", "paddingLeft"]
            .map(name => parseFloat(getComputedStyle(message)[name]))"""
    )
    assert icon_left + icon_width < text_left
