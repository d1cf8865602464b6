import { actions, button, element, prose, say, sheet } from "../dom.js";

function field({ key, text, type, options }, block) {
  if (type === "choice") {
    const choice = ([value, label]) =>
      element("label", { className: "choice" }, element("input", { type: "radio", name: key, value }), label);
    const choices = [...options, ["", say("skip")]].map(choice);
    return element("fieldset", { className: "question" }, element("legend", {}, text), ...choices);
  }
  const id = `question-${key}`;
  const input =
    type === "number"
      ? element("input", { id, name: key, type: "number", min: 0, max: block.oldest, step: 1 })
      : element("textarea", { id, name: key, rows: 3, maxLength: block.longest });
  return element("div", { className: "question" }, element("label", { htmlFor: id }, text), input);
}

// The answer is final, so only the button sends it. Enter in a field goes on to the next question.
function onkeydown(event) {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  const next = event.target.closest(".question").nextElementSibling;
  (next.querySelector("input:checked") ?? next.querySelector("input, textarea"))?.focus();
}

export const run = ({ block, draft }) =>
  new Promise((resolve) => {
    const form = element(
      "form",
      { onkeydown, onsubmit: (event) => event.preventDefault(), oninput: () => draft.keep(entered()) },
      ...block.questions.map((question) => field(question, block)),
      actions(button(say("continue"), () => form.reportValidity() && submit(), "primary")),
    );
    const entered = () => Object.fromEntries(new FormData(form));
    function submit() {
      const value = ({ key, type }) => {
        const text = entered()[key]?.replace(/[\r\0]/g, "").trim();
        return !text ? null : type === "number" ? Number(text) : text;
      };
      resolve(Object.fromEntries(block.questions.map((question) => [question.key, value(question)])));
    }
    for (const [key, text] of Object.entries(draft.kept ?? {})) form.elements.namedItem(key).value = text;
    sheet(block.title, prose(block.html), element("p", {}, say("optional")), form);
  });
