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

// A key that comes this soon after another can be part of the same number.
const SAME_NUMBER_MS = 1000;

/** @param {{scales: Scale[], hint: HTMLElement, finish: () => void, signal: AbortSignal}} screen */
export function answerByKeys({ scales, hint, finish, signal }) {
  let current = scales[0];
  let typed = "";
  /** @type {{scale: Scale, text: string, at: number} | undefined} The number that has just been settled. */
  let last;

  /** @param {Scale} scale */
  function turnTo(scale) {
    current = scale;
    typed = "";
    last = undefined;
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

  /**
   * The 0 of 20 is no new answer to the same scale, and 2.5 is not 2 with something for the next one.
   * @param {string} key
   * @param {number} at
   */
  function type(key, at) {
    let text = typed + key;
    if (last && at - last.at < SAME_NUMBER_MS && (/[.,]/.test(key) || (last.scale === current && /\d/.test(key)))) {
      text = last.text + key;
      current = last.scale;
      current.focus();
    }
    const scale = current;
    const { value, open } = readNumber(text, scale.values);
    scale.choose(value);
    turnTo(scale);
    if (open) {
      typed = text;
      hint.textContent = say("typed_so_far", { typed });
      return;
    }
    if (value === undefined) hint.textContent = say("not_on_scale", { typed: text });
    else moveOn();
    last = { scale, text, at };
  }

  /** @param {KeyboardEvent} event */
  function actionFor(event) {
    const key = numberKeyOf(event);
    if (isPartOfNumber(key)) return () => current.values.length && type(key, event.timeStamp);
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
