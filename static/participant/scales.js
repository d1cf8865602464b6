// One attribute's control. None starts with a value: `value()` is undefined until the participant gives one,
// and null for "can't tell".

import { element, say } from "./dom.js";

export const CANT_TELL_KEY = "?";
// As in study.css.
const THUMB_PX = 26;
const TALLEST_POINT_PX = 100;
// A finger that has moved this far sideways is dragging, not starting to scroll.
const SLOP_PX = 8;

const ends = (words) => element("div", { className: "ends" }, ...words.map((word) => element("span", {}, word)));

export const wordsOf = ({ format, anchors }) => (format === "yes_no" ? [say("no"), say("yes")] : anchors.split("\n"));

function radio(name, value, { key, text, spoken = text }) {
  const face = element(
    "span",
    { className: "face" },
    key && element("kbd", { "aria-hidden": "true" }, key),
    element("span", { className: "word" }, text),
  );
  const input = element("input", { type: "radio", name, value, "aria-label": spoken });
  return element("label", { className: "point" }, input, face);
}

const valuesOf = ({ minimum, maximum }) => Array.from({ length: maximum - minimum + 1 }, (_, index) => minimum + index);

function bipolar(attribute) {
  const words = wordsOf(attribute);
  const end = { [attribute.minimum]: `, ${words[0]}`, [attribute.maximum]: `, ${words[1]}` };
  const point = (value) => radio(attribute.key, value, { text: `${value}`, spoken: `${value}${end[value] ?? ""}` });
  return { parts: [element("div", { className: "points bipolar" }, ...valuesOf(attribute).map(point)), ends(words)] };
}

// The points always stand in one row, lowest on the left, as the attention check says they do.
// Words that do not fit on their points are listed below the row, by number.
function labelled(attribute) {
  const [words, values] = [wordsOf(attribute), valuesOf(attribute)];
  const point = (value, index) => radio(attribute.key, value, { key: `${value}`, text: words[index] });
  const row = element("div", { className: "points" }, ...values.map(point));
  const entries = values.map((value, index) => element("span", {}, element("b", {}, `${value}`), ` ${words[index]}`));
  function fits(look) {
    row.className = `points measuring ${look}`;
    const tooWide = [...row.querySelectorAll(".word")].some((word) => word.scrollWidth > word.clientWidth);
    return !tooWide && row.offsetHeight <= TALLEST_POINT_PX;
  }
  const arrange = () => (row.className = `points ${["", "small"].find(fits) ?? "numbered"}`);
  const refresh = (chosen) => entries.forEach((entry, index) => entry.classList.toggle("chosen", values[index] === chosen));
  return { parts: [row, element("p", { className: "meanings", "aria-hidden": "true" }, ...entries)], arrange, refresh };
}

function slider(attribute, cantTell) {
  const { minimum: min, maximum: max, question } = attribute;
  const range = element("input", { type: "range", min, max, className: "unset", "aria-label": question });
  const how = element("em", { className: "how" }, say("use_slider"));
  const mark = (isSet) => {
    range.classList.toggle("unset", !isSet);
    how.hidden = isSet;
    if (isSet) range.removeAttribute("aria-valuetext");
    else range.setAttribute("aria-valuetext", say("unanswered"));
    if (isSet && cantTell) cantTell.checked = false;
  };
  mark(false);
  // A click where the hidden thumb already rests changes nothing, so it fires no input event.
  for (const type of ["input", "click"]) range.addEventListener(type, () => mark(true));
  cantTell?.addEventListener("input", () => mark(false));
  followFinger(range);
  return { parts: [element("div", { className: "track" }, how, range), ends(wordsOf(attribute))] };
}

// iOS moves a slider only by its thumb, which here is hidden at first. A touch that scrolls the page sets nothing.
function followFinger(range) {
  let startX;
  let dragging = false;
  function moveTo({ clientX }) {
    const { left, width } = range.getBoundingClientRect();
    const share = (clientX - left - THUMB_PX / 2) / (width - THUMB_PX);
    range.value = Math.round(Number(range.min) + share * (range.max - range.min));
    range.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const on = (type, listener) =>
    range.addEventListener(type, (event) => event.pointerType !== "mouse" && !range.matches(":disabled") && listener(event));
  on("pointerdown", ({ clientX }) => ([startX, dragging] = [clientX, false]));
  on("pointermove", (event) => event.buttons && (dragging ||= Math.abs(event.clientX - startX) > SLOP_PX) && moveTo(event));
  on("pointerup", (event) => startX !== undefined && moveTo(event));
}

export function scale(attribute) {
  const { key, format, question } = attribute;
  const cantTell = attribute.cant_tell ? radio(key, "", { key: CANT_TELL_KEY, text: say("cant_tell") }) : null;
  cantTell?.classList.add("cant-tell");
  const control = ({ slider, bipolar }[format] ?? labelled)(attribute, cantTell?.firstChild);
  const legend = element("legend", {}, question);
  const node = element("fieldset", { className: "scale", tabIndex: -1 }, legend, ...control.parts, cantTell);
  const value = () => {
    const given = node.querySelector("input:checked, input[type=range]:not(.unset)");
    return given ? (given.value === "" ? null : Number(given.value)) : undefined;
  };
  node.addEventListener("input", () => control.refresh?.(value()));

  // Takes a point's value, null for "can't tell", or undefined for no answer.
  function choose(chosen) {
    const inputs = [...node.querySelectorAll("input[type=radio]")];
    for (const input of inputs) input.checked = input.value === (chosen === null ? "" : `${chosen}`);
    const target = inputs.find((input) => input.checked) ?? node;
    target.focus();
    target.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Not the first point, which would look chosen.
  const focus = () => (node.querySelector("input[type=range]") ?? node).focus({ preventScroll: true });
  // A slider shows no numbers, so none can be typed.
  const values = format === "slider" ? [] : valuesOf(attribute);
  return { key, node, values, offersCantTell: Boolean(cantTell), value, choose, focus, arrange: control.arrange };
}
