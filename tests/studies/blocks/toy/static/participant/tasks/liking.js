// Say of one image whether you like it.

import { actions, button, element, heading, say, show } from "../dom.js";
import { fit } from "../layout.js";

/** @param {{block: {title: string}, images: HTMLImageElement[], signal: AbortSignal}} trial */
export const run = ({ block, images, signal }) =>
  new Promise((resolve) => {
    const stage = element("div", { className: "stage" }, element("div", { className: "cards" }, ...images));
    const choices = [true, false].map((liked) => button(say(liked ? "like" : "dislike"), () => resolve({ liked })));
    show(element("div", { className: "task" }, heading(block.title), stage, actions(...choices)));
    fit(stage, images, 0, signal);
  });
