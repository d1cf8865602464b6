// While anything on the page is marked data-busy, parts marked data-live follow the server.

import { isLeaving } from "./sending.js";

const REFRESH_MS = 2000;
const TOKEN = "[name=csrfmiddlewaretoken]";

// A form's CSRF token differs on every render, and must not count as a change.
const signature = (element) => element.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

const signatures = new WeakMap();
const remember = (part) => [part, ...part.children].forEach((node) => signatures.set(node, signature(node)));

function update(part, fresh) {
  if (signatures.get(part) === signature(fresh)) return;
  remember(fresh);
  // Keeping the children that are unchanged keeps their images from flashing.
  const unchanged = new Map([...part.children].map((child) => [signatures.get(child), child]));
  for (const child of [...fresh.children]) {
    const kept = unchanged.get(signatures.get(child));
    if (kept) child.replaceWith(kept);
    unchanged.delete(signatures.get(child));
  }
  part.replaceWith(fresh);
}

let pressing = false;
addEventListener("pointerdown", () => (pressing = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressing = false));

async function follow() {
  document.querySelectorAll("[data-live]").forEach(remember);
  while (document.querySelector("[data-busy]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const reply = await fetch(location.href).catch(() => null);
    if (!reply?.ok || reply.redirected) continue;
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    // Replacing a button between press and release would swallow the click.
    if (pressing) continue;
    // The server knows a repeated form by its token: a refreshed page needs a new one, unless it is sending.
    const token = (isLeaving() ? document : page).querySelector(TOKEN).value;
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh) update(part, fresh);
    }
    for (const input of document.querySelectorAll(TOKEN)) input.value = token;
  }
}

function fitReport(frame) {
  const root = frame.contentDocument?.documentElement;
  if (root) new ResizeObserver(() => (frame.style.height = `${root.offsetHeight + 2}px`)).observe(root);
}

document.addEventListener("load", ({ target }) => target.matches?.("iframe.report") && fitReport(target), true);
document.querySelectorAll("iframe.report").forEach(fitReport);

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.dataset.copy) {
    const input = document.getElementById(button.dataset.copy);
    input.select();
    await navigator.clipboard?.writeText(input.value);
    button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl-C";
  }
});

follow();
