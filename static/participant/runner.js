// Takes a participant through their trials: preloads, times, and queues each answer.
//
// Each kind of block has a module in tasks/. Its `run` draws a trial and resolves with the answer. It may also have
// `notice`, for a page to show first, and `feedback`, for practice trials.

import { actions, button, element, isHeld, message, say, sheet, show, sleep } from "./dom.js";
import { painted } from "./frames.js";
import { Images } from "./images.js";
import { send } from "./server.js";

const LOADING_NOTICE_MS = 250;
// A blank moment between trials, which also keeps a double click from answering the next one.
const GAP_MS = 200;

const count = document.getElementById("count");
const progress = document.getElementById("progress");

function showProgress(session, trial) {
  const alike = session.trials.filter(({ block, practice }) => block === trial.block && !practice === !trial.practice);
  const place = { number: alike.indexOf(trial) + 1, total: alike.length };
  count.textContent = trial.practice ? say("practice", place) : alike.length > 1 ? say("count", place) : "";
  Object.assign(progress, { value: session.trials.indexOf(trial) / session.trials.length, hidden: false });
}

const pause = (title, ...children) =>
  new Promise((resolve) => sheet(title, ...children, actions(button(say("continue"), resolve, "primary"))));

async function present(task, block, trial, images, draft) {
  const over = new AbortController();
  const { signal } = over;
  const viewing = { focus_losses: 0, ...(navigator.webdriver && { automated: true }) };
  const listen = (type, listener) => addEventListener(type, listener, { signal, capture: true });
  listen("blur", ({ target }) => target === window && viewing.focus_losses++);
  listen("pointerdown", ({ pointerType }) => (viewing.input = pointerType || undefined));
  listen("keydown", () => (viewing.input = "keyboard"));
  listen("click", ({ isTrusted }) => isTrusted || (viewing.automated = true));

  // A task draws its screen before it first waits, so the next frame is the one that shows it.
  // One that shows its image later starts the clock again then.
  let shownAt;
  const startClock = () => (shownAt = painted());
  const answered = task.run({ block, trial, images, draft, signal, viewing, startClock });
  startClock();
  const answer = await answered;
  const answeredAt = performance.now();
  over.abort();

  Object.assign(viewing, { viewport_width: innerWidth, viewport_height: innerHeight, pixel_ratio: devicePixelRatio });
  if (images.length) {
    const { width, height } = images[0].getBoundingClientRect();
    Object.assign(viewing, { image_width: width, image_height: height });
  }
  return { answer, response_ms: Math.max(answeredAt - (await shownAt), 0), viewing };
}

async function load(images, trial) {
  show(element("div"));
  const loading = element("p", { className: "loading", role: "status" }, say("loading"));
  const notice = setTimeout(() => show(loading), GAP_MS + LOADING_NOTICE_MS);
  const [loaded] = await Promise.all([images.ready(trial), sleep(GAP_MS)]).finally(() => clearTimeout(notice));
  return loaded;
}

async function runEach(session, outbox) {
  // The page has these already, unless the study was edited after it was opened.
  const tasks = new Map();
  for (const block of Object.values(session.blocks)) tasks.set(block, await import(block.module));
  const toDo = session.trials.filter((trial) => !trial.answered && !outbox.leftOver.has(trial.number));
  const images = new Images(toDo, session.token);
  for (const trial of toDo) {
    const previous = session.trials[session.trials.indexOf(trial) - 1];
    const block = session.blocks[trial.block];
    const task = tasks.get(block);
    if (previous && previous.block !== trial.block && session.blocks[previous.block].screens_out) {
      await outbox.sent;
      if (!(await send("POST", "/api/participant/screen", {}, session.token)).passed) return;
    }
    showProgress(session, trial);
    images.ready(trial);
    if (previous?.practice && !trial.practice) await pause(say("practice_over_title"), element("p", {}, say("practice_over")));
    const notice = task.notice?.({ block, trial, previous });
    if (notice) await pause(notice.title, element("p", {}, notice.text));

    const loaded = await load(images, trial);
    const body = await present(task, block, trial, loaded, outbox.draft(trial.number));
    if (isHeld()) return;
    if (session.resumed && trial === toDo[0]) body.viewing.resumed = true;
    outbox.add(trial.number, body);
    if (trial.practice) {
      const { right, hint, picture } = task.feedback({ block, trial, images: loaded, answer: body.answer });
      picture.removeAttribute("style");
      const lines = [hint, trial.practice.feedback].filter(Boolean).map((line) => element("p", {}, line));
      await pause(say(right ? "practice_right" : "practice_wrong"), ...lines, element("div", { className: "example" }, picture));
    }
    images.release(trial);
  }
}

export async function runTrials(session, outbox) {
  await Promise.race([runEach(session, outbox), outbox.failure]);
  count.textContent = "";
  progress.value = 1;
  message("saving");
  await outbox.sent;
}
