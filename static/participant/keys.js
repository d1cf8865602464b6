// What a key press means, on any keyboard.

/**
 * The character typed or the key's name, or "" for a shortcut of the browser. It goes by character and not by the
 * key's place, since the place of 6 holds the minus sign on a French keyboard.
 * @param {KeyboardEvent} event
 */
export function keyOf(event) {
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  // A form that the browser fills in sends key events with no key.
  if (shortcut || !event.key) return "";
  return event.key.normalize("NFKC").replace(/[−–]/, "-");
}

/**
 * As `keyOf`, but the keypad gives digits even without Num Lock, where its 4 would choose the point to the left.
 * @param {KeyboardEvent} event
 */
export function numberKeyOf(event) {
  const key = keyOf(event);
  return key && (/^Numpad(\d)$/.exec(event.code)?.[1] ?? key);
}

/** @param {string} key */
export const isPartOfNumber = (key) => /^[\d+.,-]$/.test(key);

/**
 * What has been typed so far, as one of `values`. It is `open` while another digit could make it a different one.
 * A sign stays open on any scale, so that the 2 of -2 is never taken alone.
 * @param {string} typed
 * @param {number[]} values
 */
export function readNumber(typed, values) {
  const text = typed.replace(/^\+/, "");
  const longer = values.map(String).some((value) => value !== text && value.startsWith(text));
  return { value: values.find((value) => String(value) === text), open: longer || !/\d$/.test(typed) };
}
