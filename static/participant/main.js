import { holdScreen, message, parameters } from "./dom.js";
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

visit().catch((error) => {
  // The trial on screen, or the next, must not come back over this message.
  message(error instanceof Elsewhere ? "elsewhere" : "failed");
  holdScreen();
  if (!(error instanceof Elsewhere)) throw error;
});
