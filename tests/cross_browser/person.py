"""Uses a page as a person does, by what it says."""

import time

from tests.cross_browser.drivers import PATIENCE_S

ENTER, END, LEFT = "\ue007", "\ue010", "\ue012"

# What to click for the usable control of that name, within the group of that name if one is given.
FIND = """(name, group) => {
    const legends = [...document.querySelectorAll("legend")];
    const scope = group
        ? legends.find((each) => each.textContent.includes(group))?.parentNode
        : document.querySelector("main");
    const control = [...(scope?.querySelectorAll("button, input, textarea") ?? [])].find((each) => {
        const label = each.getAttribute("aria-label") ?? (each.labels[0] ?? each).textContent;
        return label.includes(name) && each.matches(":enabled") && each.getClientRects().length;
    });
    return control?.type === "radio" ? control.labels[0] : control;
}"""
# The middle of each picture on the screen.
PICTURES = """() => [...document.querySelectorAll("main img")]
    .filter((image) => getComputedStyle(image).visibility === "visible")
    .map((image) => image.getBoundingClientRect())
    .filter(({ width }) => width)
    .map(({ x, y, width, height }) => [Math.round(x + width / 2), Math.round(y + height / 2)])"""

DRAWN = "() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
# The page scrolls smoothly to the next question, and a click aimed meanwhile would miss.
AT_REST = f"""async (target) => {{
    target.scrollIntoView({{ block: "nearest" }});
    const before = target.getBoundingClientRect().top;
    await ({DRAWN})();
    return target.getBoundingClientRect().top === before;
}}"""


class Person:
    def __init__(self, browser):
        self.browser = browser

    def wait(self, function, *arguments):
        """What the page's function gives, once it gives anything."""
        deadline = time.monotonic() + PATIENCE_S
        while not (result := self.browser.evaluate(function, *arguments)):
            page_text = self.browser.evaluate("() => document.body.innerText")
            assert time.monotonic() < deadline, f"Waited for {arguments or function} on:\n{page_text}"
            time.sleep(0.05)
        return result

    def read(self, text):
        self.wait("(text) => document.body.innerText.includes(text)", text)

    def click(self, name, group=""):
        target = self.wait(FIND, name, group)
        self.wait(AT_REST, target)
        self.browser.click(target)

    def fill(self, name, text):
        self.click(name)
        self.browser.type(text)

    def begin(self, url):
        self.browser.open(url)
        self.click("I agree")
        self.click("Continue")

    def resize(self, width, height):
        self.browser.resize(width, height)
        self.wait("(width, height) => innerWidth === width && innerHeight === height", width, height)
        self.browser.evaluate(DRAWN)

    def at_trial(self, number, total):
        """The count changes first, while the screen is blank."""
        self.wait(
            """(count) => document.querySelector("#count").textContent === count
                && Boolean(document.querySelector("main img"))""",
            f"{number} of {total}",
        )

    def colours(self):
        """Of the pictures as they are drawn, in reading order."""
        self.browser.evaluate(DRAWN)
        screen = self.browser.screenshot()
        return [screen.getpixel(tuple(middle)) for middle in self.browser.evaluate(PICTURES)]
