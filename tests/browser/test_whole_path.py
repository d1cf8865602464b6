"""From an empty installation to the CSV file, in the browser, with real workers and real weights."""

import csv

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PHONE, begin, follow, press, rank_trials
from tests.support.builders import photograph, zipped
from tests.support.installed import Installation


@pytest.mark.installation
def test_from_photographs_to_ratios(new_page, tmp_path):
    site = Installation(tmp_path)
    archive = {f"holiday/{photograph(index).name}": photograph(index).read_bytes() for index in (1, 2)}
    (tmp_path / "more.zip").write_bytes(zipped(archive))
    (tmp_path / "broken.jpg").write_bytes(photograph(1).read_bytes()[:900])
    page = new_page()

    def home_then(step):
        follow(page, "cogsite")
        page.locator("#steps").get_by_role("link", name=step, exact=True).click()

    with site.serving():
        page.goto(site.printed("Admin"))
        page.get_by_label("Username").fill(site.printed("Username"))
        page.get_by_label("Password").fill(site.printed("Password"))
        press(page, "Log in")

        home_then("New project")
        page.get_by_label("Name").fill("Holiday <b>photos</b>")
        press(page, "Create the project")
        expect(page.get_by_role("heading", level=1)).to_have_text("Holiday <b>photos</b>")

        home_then("Upload")
        page.get_by_label("Images or zips").set_input_files(
            [photograph(0), tmp_path / "more.zip", tmp_path / "broken.jpg"]
        )
        press(page, "Upload")
        expect(page.get_by_role("heading", name="3 images")).to_be_visible()
        expect(page.get_by_role("rowheader", name="broken.jpg")).to_be_visible()

        home_then("Revise")
        press(page, "Start the run")
        expect(page.get_by_text("0 of 3 done")).to_be_visible()
        expect(page.locator(".set")).to_have_count(3, timeout=300_000)
        expect(page.locator(".set").first.locator("img")).to_have_count(3)
        press(page, "Drop holiday/coffee")
        expect(page.get_by_text("2 of 3 sets kept")).to_be_visible()

        follow(page, "Create a ranking study")
        page.get_by_label("Name", exact=True).fill("Holiday")
        page.get_by_label("Consent").fill("Do you **agree**? <script>alert(1)</script>")
        press(page, "Create the study")
        with page.expect_popup() as opened:
            follow(page, "Preview")
        preview = opened.value
        expect(preview.get_by_text("Do you agree? <script>alert(1)</script>")).to_be_visible()
        begin(preview, preview.url)
        rank_trials(preview, [1, 2], 2)
        expect(preview.locator("#code")).to_be_visible()
        preview.close()

        press(page, "Open the study")
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        codes = set()
        for options in ({}, PHONE):
            visitor = new_page(**options)
            begin(visitor, page.get_by_label("Participant link").input_value())
            # Any faster, and the default rules exclude them.
            rank_trials(visitor, [1, 2], 2, looking_ms=700)
            codes.add(visitor.locator("#code").inner_text())
        expect(page.locator("#participants dd").first).to_have_text("2")

        with page.expect_download() as download:
            follow(page, "responses.csv")
        rows = list(csv.DictReader(download.value.path().open()))
        press(page, "Make a report")
        expect(page.frame_locator("iframe").get_by_text("cog_plus").first).to_be_visible(timeout=120_000)
        with page.expect_download() as download:
            follow(page, "ratios.csv")
        ratios = list(csv.DictReader(download.value.path().open()))

    assert len(rows) == 4
    assert {row["set"] for row in rows} == {"chelsea", "holiday/flower"}
    assert all(row["first"] == row["shown_1"] and row["second"] == row["shown_2"] for row in rows)
    (headline,) = [row for row in ratios if (row["item"], row["rank"]) == ("cog_plus", "1")]
    assert float(headline["ratio"]) == sum(row["first"] == "cog_plus" for row in rows) / 4
    assert site.run("export", "holiday", "--out", "out").returncode == 0
    assert {
        row["completion_code"] for row in csv.DictReader((tmp_path / "out/participants.csv").open())
    } == codes
