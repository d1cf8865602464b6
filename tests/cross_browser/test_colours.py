"""The colours that reach the screen."""

import pytest

from tests.cross_browser.drivers import Firefox
from tests.cross_browser.person import Person
from tests.studies.imaging.samples import adobe_profile
from tests.support import builders
from tests.support.builders import make_sets, opened, rating_study

RED = (200, 60, 40)


@pytest.fixture
def red_picture(project, monkeypatch):
    monkeypatch.setitem(builders.COLOURS, "red", RED)
    return make_sets(project, 1, ["red"])


def begin(browser, url):
    person = Person(browser)
    person.begin(url)
    person.read("Rate the picture")
    return person


def test_an_srgb_display_gets_the_stored_colour(engine, live_server, red_picture):
    with engine() as browser:
        person = begin(browser, live_server.url + opened(rating_study(red_picture)).entry_path)
        assert person.colours() == [pytest.approx(RED, abs=1)]


def test_firefox_converts_to_a_wide_gamut_display(live_server, red_picture):
    with Firefox(display_profile=adobe_profile()) as browser:
        person = begin(browser, live_server.url + opened(rating_study(red_picture)).entry_path)
        assert person.colours() == [pytest.approx((173, 62, 45), abs=1)]


def test_firefox_converts_the_surround_like_the_blank_after_an_exposure(live_server, red_picture):
    with Firefox(display_profile=adobe_profile(gamma=1.8)) as browser:
        study = opened(rating_study(red_picture, exposure_ms=100))
        person = begin(browser, live_server.url + study.entry_path)
        person.click("Slightly")
        (blank,) = person.colours()
        assert blank == pytest.approx((204, 204, 204), abs=1)
        assert browser.screenshot().getpixel((2, 100)) == blank
