import pytest

from studies.models import Response
from tests.cross_browser.person import Person
from tests.support.builders import make_images, opened, rating_study

ANCHORS = [
    "Überhaupt nicht zutreffend",
    "Größtenteils unzutreffend",
    "Eher unzutreffend",
    "Unentschieden",
    "Einigermaßen zutreffend",
    "Überdurchschnittlich zutreffend",
    "Uneingeschränkt zutreffend",
]
WINDOWS = [(320, 568), (360, 640), (768, 1024), (1280, 720)]
# A point is in sight if a click on any of its edges would reach it, and its words lie inside it.
POINTS = """() => [...document.querySelectorAll("input[type=radio]")].map(({ labels: [label] }) => {
    const box = label.getBoundingClientRect();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const edges = [[box.left + 2, y], [box.right - 2, y], [x, box.top + 2], [x, box.bottom - 2]];
    const texts = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
    const lines = [];
    while (texts.nextNode()) {
        const range = new Range();
        range.selectNode(texts.currentNode);
        lines.push(...range.getClientRects());
    }
    const inside = ({ left, right, top, bottom }) =>
        left >= box.left - 1 && right <= box.right + 1 && top >= box.top - 1 && bottom <= box.bottom + 1;
    const reached = edges.every((edge) => label.contains(document.elementFromPoint(...edge)));
    return { in_sight: reached && lines.every(inside), size: [box.width, box.height] };
})"""


def test_every_point_of_a_wordy_scale_is_in_sight_and_as_large_as_the_rest(engine, live_server, project):
    project.attributes.create(key="wordy", question="Ist es schön?", maximum=7, anchors="\n".join(ANCHORS))
    study = opened(rating_study(make_images(project, len(WINDOWS)), ["wordy"]))
    with engine() as browser:
        person = Person(browser)
        person.begin(live_server.url + study.entry_path)
        for number, window in enumerate(WINDOWS, start=1):
            person.at_trial(number, len(WINDOWS))
            person.resize(*window)
            points = browser.evaluate(POINTS)
            assert [point["in_sight"] for point in points] == [True] * 7, window
            assert [point["size"] for point in points] == [pytest.approx(points[0]["size"], abs=1)] * 7, (
                window
            )
            person.click(ANCHORS[-1])
            person.click("Next")
        person.read("All your answers are saved")
    answers = Response.objects.filter(trial__block__kind="rating").values_list("answer", flat=True)
    assert list(answers) == [{"ratings": {"wordy": 7}}] * len(WINDOWS)
