"""Trying settings, looking into a result, and carrying the settings into a run."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from revision.models import Run
from studies.models import Collection
from studies.stimuli.uploads.importing import start_upload
from tests.browser.steps import PHONE, follow, press
from tests.support.builders import photograph, run_jobs, upload


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_from_a_tryout_to_a_run(new_page, live_server, admin, project, screen):
    uploaded = [("cat.png", upload("cat.png", photograph(0).read_bytes()))]
    source = start_upload(collection=Collection(project=project, name="Pets"), uploaded=uploaded).collection
    run_jobs()
    page = new_page(**screen)
    page.context.add_cookies(
        [
            {"name": name, "value": cookie.value, "url": live_server.url}
            for name, cookie in admin.cookies.items()
        ]
    )

    def fits_the_screen():
        return page.evaluate("document.documentElement.scrollWidth <= visualViewport.width + 1")

    page.goto(live_server.url + source.get_absolute_url())
    follow(page, "Revise these photographs")
    for preset, hue in (("paper", "0.35"), ("natural", "0.035")):
        page.get_by_label("Preset").select_option(preset)
        expect(page.get_by_label("hue_range")).to_have_attribute("placeholder", hue)
    page.get_by_label("Network").select_option("resnet18")
    page.get_by_label("Strength").fill("0.8")
    page.get_by_label("control:").check()
    assert fits_the_screen()
    press(page, "Try on one photograph")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    follow(page, "cog_minus")
    expect(page.get_by_role("img", name="Loss2 by step")).to_be_visible()
    page.wait_for_load_state()
    assert page.locator(".maps img").evaluate_all("all => all.map(each => each.naturalWidth)") == [272] * 6
    assert fits_the_screen()
    saturations = []
    for key in ("End", "Home"):
        page.get_by_role("slider").press(key)
        shot = Image.open(io.BytesIO(page.locator(".compare").screenshot()))
        saturations.append(np.mean(shot.convert("HSV").getchannel("S")))
    original = np.mean(Image.open(photograph(0)).convert("HSV").getchannel("S"))
    assert saturations[0] == pytest.approx(original, rel=0.05)
    assert saturations[1] < 0.85 * original

    follow(page, "Tryout on cat.png")
    press(page, "Run on 1 photograph")
    expect(page.get_by_role("heading", level=1)).to_have_text("Pets, revised")
    assert Run.objects.get().recipe["strength"] == 0.8
    run_jobs()
    follow(page, "cat, control")
    expect(page.get_by_role("rowheader", name="sharpness")).to_be_visible()
