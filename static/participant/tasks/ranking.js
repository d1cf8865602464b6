// Choose the images from first to last. Nothing is ranked until the participant chooses it.

import { actions, button, element, heading, keepArranged, say, show } from "../dom.js";
import { keyOf } from "../keys.js";
import { fit } from "../layout.js";

const LETTERS = "ABCDEFGH";
const CAPTION_PX = matchMedia("(max-height: 440px)").matches ? 20 : 32;

export const feedback = ({ trial: { practice }, images, answer }) => ({
  right: answer.order[0] === practice.expected,
  hint: say("expected_first"),
  picture: images[practice.expected],
});

export const run = ({ block, images, signal }) =>
  new Promise((resolve) => {
    const isPair = images.length === 2;
    const positions = images.map((_, position) => position);
    const chosen = [];
    // The last image needs no choosing.
    const order = () =>
      chosen.length === images.length - 1 ? [...chosen, positions.find((each) => !chosen.includes(each))] : chosen;
    const isComplete = () => order().length === images.length;

    function choose(position) {
      if (chosen.includes(position)) chosen.splice(chosen.indexOf(position), 1);
      else if (!isComplete()) chosen.push(position);
      if (isPair) finish();
      else refresh();
    }

    function undo() {
      chosen.pop();
      refresh();
    }

    const finish = () => isComplete() && resolve({ order: order() });

    const ranks = images.map(() => element("span", { className: "rank" }));
    const cards = images.map((image, position) =>
      element(
        "button",
        // The second click of a double click would take the choice back.
        { type: "button", className: "card", onclick: ({ detail }) => detail < 2 && choose(position) },
        element("span", { className: "frame" }, image),
        element(
          "span",
          { className: "caption" },
          element("span", { className: "letter" }, say("picture", { letter: LETTERS[position] })),
          ranks[position],
        ),
      ),
    );
    const words = { 1: block.first, [images.length]: block.last };
    const worded = (rank) => `${rank} · ${words[rank]}`;
    const meanings = element("p", { className: "meanings" }, ...Object.keys(words).map((rank) => element("span", {}, worded(rank))));
    const step = element("span", { role: "status" });
    const prompt = element("p", { className: "prompt" }, step);
    // It takes the room of its longest texts from the start.
    Object.assign(prompt.dataset, { next: isPair ? "" : say("choose_next", { label: block.first }), last: say("ranked") });
    const undoButton = button(say("undo"), undo);
    const nextButton = button(say("next"), finish, "primary");

    function refresh() {
      for (const position of positions) {
        const rank = order().indexOf(position) + 1;
        ranks[position].textContent = words[rank] && meanings.hidden ? worded(rank) : rank || "";
        cards[position].setAttribute("aria-pressed", rank > 0);
      }
      const choosing = chosen.length ? "choose_next" : "choose_first";
      step.textContent = say(isComplete() ? "ranked" : choosing, { label: block.first });
      undoButton.disabled = !chosen.length;
      nextButton.disabled = !isComplete();
      if (isComplete()) nextButton.focus({ preventScroll: true });
    }

    function onKey(event) {
      if (event.repeat) return event.preventDefault();
      const key = keyOf(event).toUpperCase();
      const position = positions.find((each) => key === LETTERS[each] || key === String(each + 1));
      if (position !== undefined) choose(position);
      else if (key === "BACKSPACE") undo();
      else if (key === "ENTER" && !event.target.closest("button")) finish();
      else return;
      event.preventDefault();
    }

    const stage = element("div", { className: "stage" }, element("div", { className: "cards" }, ...cards));
    const letters = [...LETTERS.slice(0, images.length)].join(" ");
    const keys = element("p", { className: "keys" }, say(isPair ? "pair_keys" : "ranking_keys", { letters }));
    const controls = element("div", { className: "controls" }, prompt, !isPair && actions(undoButton, nextButton), keys);
    show(element("div", { className: "task" }, heading(block.title), stage, meanings, controls));
    const refit = fit(stage, images, CAPTION_PX, signal);

    function fitsCaption(rank) {
      ranks[0].textContent = worded(rank);
      return ranks[0].offsetWidth < cards[0].offsetWidth;
    }

    // Rank words that are too long to stand under a picture get a line of their own.
    keepArranged(() => {
      meanings.hidden = true;
      refresh();
      refit();
      meanings.hidden = isPair || Object.keys(words).every(fitsCaption);
      refresh();
      refit();
    }, signal);
    addEventListener("keydown", onKey, { signal });
  });
