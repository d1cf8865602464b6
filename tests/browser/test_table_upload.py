from django.urls import reverse
from playwright.sync_api import expect

from analysis.datasets.storage import table_of
from analysis.models import Dataset
from tests.studies.tables.test_ratings import MEANS, last_row


def test_a_refused_upload_is_declared_and_imported_without_choosing_it_again(
    new_page, live_server, admin, project
):
    numbered = MEANS.set_axis(range(101, 121)).assign(comment="Schön, aber etwas zu dunkel für mich")
    text = numbered.to_csv(index_label="Bild") + last_row("Mittelwert", MEANS.mean().round(2))
    page = new_page(viewport={"width": 375, "height": 800})
    page.context.add_cookies(
        [
            {"name": name, "value": cookie.value, "url": live_server.url}
            for name, cookie in admin.cookies.items()
        ]
    )
    page.goto(live_server.url + reverse("admin:analysis_dataset_add"))
    page.get_by_label("Table", exact=True).set_input_files(
        {"name": "Bewertung.csv", "mimeType": "text/csv", "buffer": text.encode("cp1252")}
    )
    page.get_by_role("button", name="Preview").click()

    expect(page.get_by_role("alert")).to_contain_text("looks like row numbers or ids")
    page.get_by_label("The role of Bild").select_option(label="image")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_role("alert")).to_contain_text("“Mittelwert” looks like a summary")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label("Leave out lines").fill("22")
    page.get_by_role("button", name="Read it again").click()

    expect(page.get_by_text("Windows-1252 text")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("heading", name="How Bewertung.csv was read")).to_be_visible()
    assert table_of(Dataset.objects.get(imported=True)).values.tolist() == MEANS.to_numpy().tolist()
