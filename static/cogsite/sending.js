// Shows that a form is on its way, and holds back a second press. The server would act on it only once.

// A browser says nothing when its user stops a request, so the button has to come back by itself.
const HELD_MS = 10_000;

let leaving = false;

/** Whether this page has sent a form and waits for the reply. */
export const isLeaving = () => leaving;

/**
 * Not `form.method`, which a field of that name hides.
 * @param {EventTarget | null} form
 */
const posts = (form) => form instanceof HTMLFormElement && form.getAttribute("method") === "post";

/** @param {Element} button */
const release = (button) => button.removeAttribute("aria-disabled");

addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element && event.target.closest("button, input[type=submit]");
    if (!(button instanceof HTMLButtonElement || button instanceof HTMLInputElement)) return;
    if (button.type !== "submit" || !posts(button.form)) return;
    // After a quick reply, a double click's second half meets the next page: "Restore" where "Drop" was.
    if (event.detail > 1 || button.hasAttribute("aria-disabled")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  true,
);

addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  if (defaultPrevented || !submitter || !posts(target)) return;
  leaving = true;
  // Not `disabled`, which would leave the button's own name and value out of the form.
  submitter.setAttribute("aria-disabled", "true");
  setTimeout(release, HELD_MS, submitter);
});

addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  leaving = false;
  document.querySelectorAll("form [aria-disabled]").forEach(release);
});
