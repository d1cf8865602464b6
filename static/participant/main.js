import { holdScreen, message, parameters, setup } from "./dom.js";
import { enrol } from "./entry.js";
import { finish } from "./exit.js";
import { Elsewhere, Outbox } from "./outbox.js";
import { runTrials } from "./runner.js";
import { offerWithdrawal } from "./withdrawal.js";

const previewTag = document.getElementById("preview");

async function visit() {
  previewTag.hidden = !parameters.pass;
  const session = await enrol();
  if (!session) return;
  previewTag.hidden = session.kind === "real";
  const outbox = new Outbox(session);
  offerWithdrawal(session, outbox);
  if (!session.ended) await runTrials(session, outbox);
  await finish(session);
}

function stop(error) {
  // The trial on screen, or the next, must not come back over this message.
  message(error instanceof Elsewhere ? "elsewhere" : "failed");
  holdScreen();
  if (!(error instanceof Elsewhere)) throw error;
}

// Nobody starts without the modules of all the study's blocks. If one fails, gate.js says so.
Promise.all(setup.modules.map((url) => import(url))).then(
  () => visit().catch(stop),
  () => {},
);
