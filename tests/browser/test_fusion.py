"""From two tables to a path diagram, and on to the survey that the model asks for."""

from playwright.sync_api import expect

from analysis.fusion.simulated import simulated_data_sets
from studies.models import Study
from tests.browser.steps import follow, press
from tests.support.builders import make_sets, run_jobs


def test_from_two_uploads_to_a_path_diagram_and_a_survey(page, live_server, admin, project, tmp_path):
    make_sets(project, 2)
    first, second = (each.frame() for each in simulated_data_sets(images=(300, 300)))
    first.to_csv(tmp_path / "first.csv", index_label="image")
    second.rename(columns={"strange": "weird"}).to_csv(
        tmp_path / "second.csv", sep=";", decimal=",", index_label="image"
    )
    session = admin.cookies["sessionid"]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    page.goto(live_server.url + project.get_absolute_url())

    for link, name in (("Upload a table", "first.csv"), ("Upload another", "second.csv")):
        follow(page, link)
        page.get_by_label("Table").set_input_files(tmp_path / name)
        page.get_by_label("These ratings are simulated").check()
        press(page, "Preview")
        expect(page.get_by_role("heading", name="300 images, 13 attributes")).to_be_visible()
        page.get_by_label("lowest value").fill("1")
        page.get_by_label("highest value").fill("7")
        press(page, "Import")

    follow(page, "Build a model")
    press(page, "Continue")
    # Enter must not take the suggestion, although its button is the first one in sight.
    with page.expect_navigation():
        page.get_by_label("Title of the report").press("Enter")
    expect(page.get_by_role("heading", name="8 of 18 attributes shared")).to_be_visible()
    press(page, "Match weird with strange")
    expect(page.get_by_role("heading", name="9 of 17 attributes shared")).to_be_visible()
    page.get_by_label("Write or edit one").check()
    press(page, "Start from the paper’s structure")
    press(page, "Make the report")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    report = page.frame_locator("iframe.report")
    expect(report.get_by_role("img", name="Path diagram")).to_be_visible()
    expect(report.get_by_text("The model fits well.")).to_be_visible()

    follow(page, "Create the shortest survey")
    expect(page.get_by_text("6 questions in place of 15")).to_be_visible()
    press(page, "Create the study")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Shortest survey")
    asked = {each["key"] for each in Study.objects.get().blocks.get(kind="rating").settings["attributes"]}
    factors = project.analyses.get().summary["factors"]
    assert {factor: len(asked & set(names)) for factor, names in factors.items()} == {
        factor: int(factor != "liking") for factor in factors
    }
