import pytest

from tests.cross_browser.drivers import Chromium, Firefox, WebKit


@pytest.fixture(params=[Chromium, Firefox, WebKit])
def engine(request):
    return request.param
