// Building screens, in the study's language.

export const setup = JSON.parse(document.getElementById("setup").textContent);
export const parameters = Object.fromEntries(new URLSearchParams(location.search));
const screen = document.getElementById("screen");

export const say = (key, values = {}) => setup.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("aria-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", className: `button ${className}`, onclick }, label);

export const heading = (text) => element("h1", { tabIndex: -1 }, text);

// The server has rendered this from Markdown, with raw HTML switched off.
export function prose(html) {
  const node = element("div", { className: "prose", innerHTML: html });
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  return node;
}

let held = false;
export const holdScreen = () => (held = true);
export const isHeld = () => held;

export function show(node) {
  if (held) return;
  screen.replaceChildren(node);
  screen.scrollTop = 0;
  node.querySelector("h1")?.focus({ preventScroll: true });
}

export const sheet = (title, ...children) => show(element("div", { className: "sheet" }, heading(title), ...children));

export const message = (key, ...more) => sheet(say(`${key}_title`), element("p", {}, say(key)), ...more);

export const actions = (...buttons) => element("div", { className: "actions" }, ...buttons);

// Calls `arrange` now, and whenever the window changes size.
export function keepArranged(arrange, signal) {
  arrange();
  addEventListener("resize", arrange, { signal });
}
