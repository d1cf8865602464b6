// Say where the gap in a ring is.

import { actions, button, element, heading, say, show } from "../dom.js";
import { keyOf } from "../keys.js";
import { fit } from "../layout.js";

const ARROWS = { left: "←", up: "↑", down: "↓", right: "→" };

export const notice = ({ block, trial, previous }) =>
  previous?.block !== trial.block && { title: block.title, text: say("plates") };

export const run = ({ images, signal }) =>
  new Promise((resolve) => {
    const choices = Object.entries(ARROWS).map(([gap, arrow]) => {
      const choice = button(arrow, () => resolve({ gap }), "arrow");
      choice.setAttribute("aria-label", say(gap));
      return choice;
    });
    const stage = element("div", { className: "stage" }, element("div", { className: "cards" }, ...images));
    const unseen = button(say("unseen"), () => resolve({ gap: "unseen" }));
    show(element("div", { className: "task plates" }, heading(say("where_gap")), stage, actions(...choices, unseen)));
    fit(stage, images, 0, signal);
    const onKey = (event) => {
      const key = keyOf(event);
      if (!event.repeat && key.startsWith("Arrow")) resolve({ gap: key.replace("Arrow", "").toLowerCase() });
    };
    addEventListener("keydown", onKey, { signal });
  });
