"""Uploading sets by a table, and looking them over."""

import pytest
from playwright.sync_api import expect

from studies.models import Collection, HeldTable
from studies.stimuli.images import set_dropped
from tests.browser.steps import PHONE, follow, press
from tests.support.builders import photograph, run_jobs

LONG = "IMG_20240612_holiday_in_the_mountains_final"


def chosen(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_from_a_table_with_its_own_headers_to_a_corrected_set(new_page, live_server, admin, project, screen):
    page = new_page(**screen)
    cookies = [
        {"name": name, "value": each.value, "url": live_server.url} for name, each in admin.cookies.items()
    ]
    page.context.add_cookies(cookies)
    pictures = [chosen(f"{LONG}{number}.jpg", photograph(number).read_bytes()) for number in range(4)]
    rows = [f"{LONG}{number},{LONG},{condition}" for number, condition in enumerate(("a", "b", "c"))]

    page.goto(f"{live_server.url}/admin/studies/collection/add/")
    page.get_by_label("listed in a table").check()
    page.locator("[name=table]").set_input_files(
        chosen("t.csv", "\n".join(["Datei,set,condition", *rows]).encode())
    )
    press(page, "Show how it is read")
    expect(page.get_by_text("has no column named “file”")).to_be_visible()
    page.get_by_label("Images or zips").set_input_files([*pictures[:3], chosen("notes.txt", b"Mine")])
    page.get_by_label("The role of Datei").select_option(label="file")
    press(page, "Read it again")
    expect(page.get_by_text("file: “Datei”")).to_be_visible()
    assert not Collection.objects.exists()
    press(page, "Upload")
    expect(page.get_by_text("Reading your files")).to_be_visible()
    run_jobs()
    assert not HeldTable.objects.exists()
    collection = Collection.objects.get()
    assert collection.kept_sets.get().stimuli.count() == 3

    follow(page, f"Replace {LONG}0.jpg")
    page.get_by_label("The new image").set_input_files(pictures[3])
    press(page, "Replace")
    expect(page.get_by_text("Reading your files")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("Replaced the earlier image")).to_be_visible()
    page.goto(f"{live_server.url}/admin/studies/collection/{collection.pk}/upload/")
    page.get_by_label("Single photographs").check()
    page.get_by_label("Images or zips").set_input_files(pictures)
    press(page, "Upload")
    expect(page.get_by_text("Reading your files")).to_be_visible()
    run_jobs()
    for row in (collection.sets.get(), collection.stimuli.last()):
        set_dropped(row, True)
    page.reload()
    for picture in page.locator(".dropped img").all():
        expect(picture).to_have_css("opacity", "1")
    assert page.locator("figcaption").evaluate_all(
        "all => all.every(each => each.scrollWidth <= each.clientWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= visualViewport.width + 1")
    follow(page, f"Delete the set {LONG}")
    press(page, "Yes, delete it")
    expect(page.get_by_text(f"Deleted “{LONG}”.")).to_be_visible()
    assert not collection.sets.exists()
