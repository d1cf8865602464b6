"""Timed exposures. Most tests replace the browser's frames, so that the machine's load decides nothing."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.steps import begin, keys
from tests.support.builders import exported, make_images, opened, rating_study

# `upMs` is how long the picture was on this made-up screen. `plan` has:
#   stalls    frames lost before the nth frame of the lead-in ("cross n") or of the picture ("picture n")
#   heldUp    frames lost between the due time of the picture's first frame and its drawing
#   hideAt    the frame at which the tab is hidden, until `comeBack()`
SCREEN = """(plan) => {
  const frameMs = 1000 / plan.hz, counts = { cross: 0, picture: 0 };
  let now = 0, waiting = [], hidden = false, upSince;
  const read = (time) => (plan.rounded ? Math.round(time) : time);
  const find = (selector) => document.querySelector(selector);
  const setHidden = (value) => {
    hidden = value;
    document.dispatchEvent(new Event("visibilitychange"));
  };
  Object.defineProperty(document, "hidden", { get: () => hidden });
  Object.assign(window, { upMs: 0, counts, comeBack: () => ((now += 5000), setHidden(false)) });
  performance.now = () => read(now);
  window.requestAnimationFrame = (callback) => waiting.push(callback);
  setInterval(() => {
    if (hidden) return;
    const up = find(".cards img")?.checkVisibility({ visibilityProperty: true });
    const phase = up ? "picture" : find("[data-phase=fixation]") && "cross";
    const name = phase && `${phase} ${++counts[phase]}`;
    if (up) upSince ??= now;
    now += frameMs * (1 + (plan.stalls?.[name] ?? 0));
    if (up) window.upMs = now - upSince;
    if (name && name === plan.hideAt) return setHidden(true);
    const due = now;
    if (phase === "cross" && counts.cross * frameMs > 590) now += frameMs * (plan.heldUp ?? 0);
    for (const callback of waiting.splice(0)) callback(read(due));
  });
}"""


@pytest.fixture
def start(page, live_server, project):
    def start(ms, images=1, **plan):
        if plan:
            page.add_init_script(f"({SCREEN})({json.dumps(plan)})")
        study = opened(rating_study(make_images(project, images), exposure_ms=ms))
        begin(page, live_server.url + study.entry_path)
        return study

    return start


def answer(page):
    expect(page.locator("[data-phase=blank]")).to_be_attached()
    with page.expect_response(lambda reply: "ratings" in (reply.request.post_data or "")):
        keys(page, "1", "Enter")


def recorded(study):
    rows = exported(study, "ratings.csv")
    return [(float(row["exposure_ms"]), row["exposure_interrupted"]) for row in rows]


@pytest.mark.parametrize(
    ("ms", "plan", "frames"),
    [
        (100, {"hz": 60}, 6),
        (16, {"hz": 30}, 1),
        (100, {"hz": 144}, 14),
        (107, {"hz": 60, "rounded": True}, 6),
        (100, {"hz": 60, "stalls": {"picture 1": 4}}, 6),
        (100, {"hz": 60, "stalls": {f"cross {number}": 2 for number in range(2, 40, 2)}}, 6),
        (100, {"hz": 60, "heldUp": 3.01}, 6),
        # Nothing can take the picture down during a stall, so the record must say so.
        (100, {"hz": 60, "stalls": {"picture 5": 9}}, 14),
    ],
)
def test_an_exposure_lasts_the_nearest_whole_number_of_frames(page, start, ms, plan, frames):
    study = start(ms, **plan)
    answer(page)
    assert page.evaluate("upMs") == pytest.approx(frames * 1000 / plan["hz"])
    assert recorded(study) == [(pytest.approx(frames * 1000 / plan["hz"], abs=1), "false")]


def test_hiding_the_tab_during_the_cross_starts_the_cross_again(page, start):
    study = start(100, hz=60, hideAt="cross 30")
    page.wait_for_function("() => document.hidden", polling=50)
    keys(page, "2")
    expect(page.locator("input:checked")).to_have_count(0)
    page.evaluate("comeBack()")
    answer(page)
    assert page.evaluate("counts.cross") >= 30 + 36
    assert recorded(study) == [(pytest.approx(100), "false")]


def test_hiding_the_tab_during_the_picture_ends_it_and_is_recorded(page, start):
    study = start(1000, hz=60, hideAt="picture 3")
    page.wait_for_function("() => document.hidden", polling=50)
    expect(page.get_by_alt_text("The picture to rate")).to_be_hidden()
    page.evaluate("comeBack()")
    answer(page)
    assert recorded(study) == [(pytest.approx(50), "true")]
    assert "exposure_interrupted" in str(exported(study, "codebook.csv"))


def test_with_the_real_clock_a_stall_does_not_end_an_exposure_early(page, start):
    page.add_init_script("""
        new MutationObserver(([{ target }]) => {
          if (target.dataset.phase !== "image") return;
          setTimeout(() => { for (const end = performance.now() + 350; performance.now() < end; ); });
        }).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
    """)
    study = start(500, images=3)
    for _ in range(3):
        answer(page)
    # Load can only make an exposure longer, and is unlikely to do so three times.
    assert 460 < min(ms for ms, _ in recorded(study)) < 750
