// Answering a screen of scales by keyboard. A number goes to the scale that was last focused or clicked, and that
// scale's answer is then exactly the number typed, or nothing.

import { say } from "./dom.js";
import { isPartOfNumber, numberKeyOf, readNumber } from "./keys.js";
import { CANT_TELL_KEY } from "./scales.js";

/**
 * @typedef {object} Scale
 * @property {HTMLElement} node
 * @property {number[]} values
 * @property {boolean} offersCantTell
 * @property {() => number | null | undefined} value
 * @property {(value: number | null | undefined) => void} choose
 * @property {() => void} focus
 */

/** @param {{scales: Scale[], hint: HTMLElement, finish: () => void, signal: AbortSignal}} screen */
export function answerByKeys({ scales, hint, finish, signal }) {
  let current = scales[0];
  let typed = "";

  /** @param {Scale} scale */
  function turnTo(scale) {
    current = scale;
    typed = "";
    for (const each of scales) each.node.classList.toggle("current", each === scale);
    const { values } = scale;
    hint.textContent = say(values.length ? "scale_keys" : "slider_keys", { lowest: values[0], highest: values.at(-1) });
  }

  // Returns whether any scale is still open.
  function moveOn() {
    const from = scales.indexOf(current);
    const open = [...scales.slice(from), ...scales].find((scale) => scale.value() === undefined);
    turnTo(open ?? current);
    open?.focus();
    open?.node.scrollIntoView({ block: "nearest" });
    return open !== undefined;
  }

  /** @param {string} text */
  function type(text) {
    const { value, open } = readNumber(text, current.values);
    current.choose(value);
    turnTo(current);
    if (open) {
      typed = text;
      hint.textContent = say("typed_so_far", { typed });
    } else if (value === undefined) hint.textContent = say("not_on_scale", { typed: text });
    else moveOn();
  }

  /** @param {KeyboardEvent} event */
  function actionFor(event) {
    const key = numberKeyOf(event);
    if (isPartOfNumber(key)) return () => current.values.length && type(typed + key);
    if (key === "Backspace" && current.values.length) return () => choose(undefined);
    if (key === CANT_TELL_KEY && current.offersCantTell) return () => choose(null);
    const onButton = event.target instanceof HTMLButtonElement;
    if (key === "Enter" && !onButton) return () => moveOn() || finish();
  }

  /** @param {null | undefined} value */
  function choose(value) {
    current.choose(value);
    moveOn();
  }

  for (const scale of scales) {
    // Safari does not focus what is clicked. The arrow keys click too.
    scale.node.addEventListener("click", () => turnTo(scale));
    scale.node.addEventListener("focusin", () => scale === current || turnTo(scale));
  }
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const action = actionFor(event);
    if (!action || current.node.closest("[disabled]")) return;
    event.preventDefault();
    if (!event.repeat) action();
  }
  addEventListener("keydown", onKey, { signal });
  turnTo(current);
}
