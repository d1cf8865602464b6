// Rate one image on one or more attributes.

import { actions, button, element, heading, keepArranged, say, show } from "../dom.js";
import { expose } from "../frames.js";
import { fit } from "../layout.js";
import { scale, wordsOf } from "../scales.js";
import { answerByKeys } from "../typing.js";

const FIXATION_MS = 600;

async function flash(stage, ms, onShown) {
  stage.dataset.phase = "fixation";
  const { shownMs, interrupted } = await expose({
    leadInMs: FIXATION_MS,
    ms,
    show() {
      stage.dataset.phase = "image";
      onShown();
    },
    hide: () => (stage.dataset.phase = "blank"),
  });
  return { exposure_ms: shownMs, exposure_interrupted: interrupted };
}

export const notice = ({ block, trial, previous }) =>
  block.separate &&
  (previous?.block !== trial.block || previous.attributes[0] !== trial.attributes[0]) && {
    title: say("next_question"),
    text: block.attributes[trial.attributes[0]].question,
  };

export function feedback({ block, trial, images, answer }) {
  const [[key, [low, high]]] = Object.entries(trial.practice.expected);
  const attribute = block.attributes[key];
  const worded = ["labelled", "yes_no"].includes(attribute.format);
  const name = (value) => (worded ? wordsOf(attribute)[value - attribute.minimum] : value);
  const rating = answer.ratings[key];
  const expected = low === high ? name(low) : `${name(low)} – ${name(high)}`;
  const hint = `${attribute.question} ${say("expected_rating", { expected })}`;
  return { right: rating !== null && low <= rating && rating <= high, hint, picture: images[0] };
}

export const run = ({ block, trial, images, signal, viewing, startClock }) =>
  new Promise((resolve) => {
    const scales = trial.attributes.map((key) => scale(block.attributes[key]));
    const unanswered = () => scales.find(({ value }) => value() === undefined);
    const finish = () =>
      unanswered() || resolve({ ratings: Object.fromEntries(scales.map(({ key, value }) => [key, value()])) });
    const next = button(say("next"), finish, "primary");
    const refresh = () => void (next.disabled = Boolean(unanswered()));
    // On a small screen the next question may be out of sight.
    const onchange = () => unanswered()?.node.scrollIntoView({ block: "nearest", behavior: "smooth" });
    const handlers = { oninput: refresh, onclick: refresh, onchange };
    const panel = element("fieldset", { className: "panel", ...handlers }, ...scales.map(({ node }) => node));
    const hint = element("p", { className: "keys", role: "status" });

    images[0].alt = say("picture_to_rate");
    const [picture, afterwards] = images;
    afterwards?.classList.add("afterwards");
    const stage = element("div", { className: "stage" }, element("div", { className: "cards" }, picture), afterwards);
    const questions = element("div", { className: "questions" }, panel, actions(next), hint);
    const layout = element("div", { className: `rating ${scales.length > 1 ? "several" : "one"}` }, stage, questions);
    refresh();
    answerByKeys({ scales, hint, finish, signal });
    show(element("div", { className: "task" }, heading(block.title), layout));
    keepArranged(() => scales.forEach(({ arrange }) => arrange?.()), signal);
    fit(stage, [picture], 0, signal);
    if (block.exposure_ms) {
      panel.disabled = true;
      flash(stage, block.exposure_ms, startClock).then((achieved) => {
        Object.assign(viewing, achieved);
        panel.disabled = false;
      });
    }
  });
