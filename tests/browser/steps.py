from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("blocked", "SecurityError"); } });
Object.defineProperty(document, "cookie", { get: () => "", set() {} });
"""
# The texts of those elements that overflow, or reach out of a box that clips or scrolls them.
CUT_OFF = """selector => [...document.querySelectorAll(selector)].filter((node) => {
  const box = node.getBoundingClientRect();
  if (!box.width) return false;
  for (let outer = node.parentElement; outer; outer = outer.parentElement) {
    const { left, right, top, bottom } = outer.getBoundingClientRect();
    const outside = Math.max(left - box.left, box.right - right, top - box.top, box.bottom - bottom) > 1;
    if (outside && getComputedStyle(outer).overflow !== "visible") return true;
  }
  return node.scrollWidth > node.clientWidth + 1;
}).map((node) => node.textContent)"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def answers(kind):
    # Only here, since the fault harness takes the other steps with no Django settings.
    from studies.models import Response

    responses = Response.objects.filter(trial__block__kind=kind).order_by("trial__number")
    return [response.answer for response in responses]


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def begin(page, url):
    page.goto(url)
    press(page, "I agree")
    press(page, "Continue")


def at_trial(page, number, total):
    expect(page.locator("#count")).to_have_text(f"{number} of {total}")
    expect(page.locator(".task")).to_be_visible()


def rank(page, *positions):
    for position in positions:
        page.locator(".card").nth(position).click()
    press(page, "Next")


def rank_trials(page, numbers, total, looking_ms=0):
    for number in numbers:
        at_trial(page, number, total)
        page.wait_for_timeout(looking_ms)
        rank(page, 0, 1)


def assert_accessible(page):
    """No breach of WCAG 2.2 AA that axe can find, and nothing wider than the window."""
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    result = Axe().run(page, options={"runOnly": tags, "resultTypes": ["violations"]})
    assert result.violations_count == 0, result.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
