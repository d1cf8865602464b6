// The last screen, whichever way the visit ends.

import { actions, button, element, message, parameters, prose, say, setup, sleep } from "./dom.js";
import { recall, remember } from "./memory.js";
import { send } from "./server.js";

const REDIRECT_MS = 4000;
const CREDIT_POLL_MS = 2000;
const MESSAGES = { completed: "done", failed_attention: "done" };

export function showExit({ outcome, code, url, credit, advice, debriefing }, session) {
  const copy = button(say("copy"), () =>
    navigator.clipboard.writeText(code).then(
      () => (copy.textContent = say("copied")),
      // Browsers inside other apps often refuse.
      () => getSelection().selectAllChildren(document.getElementById("code")),
    ),
  );
  const label = setup.platform ? say("return_to", { platform: setup.platform }) : say("continue");
  const wayOn = url && element("a", { className: "button primary", href: url, rel: "noreferrer" }, label);
  message(
    MESSAGES[outcome] ?? outcome,
    credit && element("p", { role: "status" }, say(`credit_${credit}`)),
    advice && element("p", {}, say(advice, { platform: setup.platform, code: session?.participant })),
    code && element("p", { className: "code-label" }, say("your_code")),
    code && element("p", { className: "code", id: "code" }, code),
    debriefing && element("h2", {}, debriefing.title),
    debriefing && prose(debriefing.html),
    (code || url) && actions(wayOn, code && navigator.clipboard && copy),
    session && element("p", { className: "reference" }, say("reference", { code: session.participant })),
  );
}

export async function leave(outcome) {
  const left = `cogsite:left:${setup.study}`;
  const count = !parameters.pass && !recall(left);
  if (count) remember(left, true);
  showExit(await send("POST", `/api/participant/studies/${setup.study}/leave`, { outcome, count }));
}

export async function finish(session) {
  const ask = () => send("POST", "/api/participant/finish", {}, session.token);
  let exit = await ask();
  showExit(exit, session);
  while (exit.credit === "pending") {
    await sleep(CREDIT_POLL_MS);
    exit = await ask();
    if (exit.credit !== "pending") showExit(exit, session);
  }
  // Not away from a debriefing, nor for someone who has come back to look at their code or to withdraw.
  if (exit.url && exit.outcome === "completed" && !exit.debriefing && !exit.credit && !exit.advice && !session.ended) {
    await sleep(REDIRECT_MS);
    if (!document.querySelector("dialog[open]")) location.assign(exit.url);
  }
}
