// From opening the link to having a session: device, ID and consent.

import { actions, button, element, parameters, prose, say, setup, sheet, sleep } from "./dom.js";
import { leave, showExit } from "./exit.js";
import { recall, remember } from "./memory.js";
import { send } from "./server.js";

const RECHECK_MS = 5000;
const WORTH_WAITING = ["draft", "paused", "full", "unavailable", "busy"];
const TABLET_SIDE_PX = 600;

// Stands in for an ID when the link carries none. It stays out of the address, which people pass on.
export function browserKey() {
  const name = `cogsite:key:${setup.study}:${parameters.pass ?? ""}`;
  if (!recall(name)) {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    remember(name, Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
  }
  return recall(name);
}

function device() {
  if (!matchMedia("(pointer: coarse)").matches) return "computer";
  return Math.min(window.screen.width, window.screen.height) < TABLET_SIDE_PX ? "phone" : "tablet";
}

// Resolves with whether the device suits the study. A window that is too small can be enlarged.
function checkDevice() {
  if (!setup.requirements) return true;
  const { devices, min_width: width, min_height: height } = setup.requirements;
  const fits = () => innerWidth >= width && innerHeight >= height;
  if (devices.includes(device()) && fits()) return true;
  return new Promise((resolve) => {
    const giveUp = actions(button(say("leave"), () => resolve(false)));
    if (devices.includes(device())) {
      sheet(say("window_title"), element("p", {}, say("window", { width, height })), giveUp);
      addEventListener("resize", () => fits() && resolve(true));
    } else {
      const list = new Intl.ListFormat(document.documentElement.lang, { type: "disjunction" });
      const suitable = list.format(devices.map((each) => say(each)));
      sheet(say("device_title"), element("p", {}, say("device", { devices: suitable })), giveUp);
    }
  });
}

const askConsent = () =>
  new Promise((resolve) =>
    sheet(
      setup.consent.title,
      prose(setup.consent.html),
      actions(
        button(say("agree"), () => resolve(true), "primary"),
        button(say("decline"), () => resolve(false)),
      ),
    ),
  );

const askId = (previous) =>
  new Promise((resolve) => {
    const input = element("input", { id: "typed-id", required: true, maxLength: 128, autocomplete: "off", value: previous ?? "" });
    const onsubmit = (event) => {
      event.preventDefault();
      resolve(input.value);
    };
    sheet(
      say("id_title"),
      element(
        "form",
        { className: "question", onsubmit },
        element("label", { htmlFor: input.id }, setup.platform ? say("id_on", { platform: setup.platform }) : say("id")),
        input,
        previous && element("p", { role: "alert" }, say("id_wrong")),
        actions(element("button", { className: "button primary" }, say("continue"))),
      ),
    );
  });

export async function enrol() {
  const ticketName = `cogsite:ticket:${setup.study}:${parameters.prolific_token?.slice(-40)}`;
  const body = {
    browser_key: browserKey(),
    parameters,
    // In the tab's history, not in storage, so that the next person at a shared computer is asked afresh.
    typed_id: history.state?.typedId,
    ticket: recall(ticketName),
    utc_offset_minutes: -new Date().getTimezoneOffset(),
  };
  let waitingFor;
  for (;;) {
    const { refused, exit, ticket, ...session } = await send("POST", `/api/participant/studies/${setup.study}/enrol`, body);
    if (ticket) remember(ticketName, (body.ticket = ticket));
    if (!refused) return { ...session, resumed: !body.consented && !parameters.pass };
    if (refused === "id_needed" || refused === "id_wrong") {
      body.typed_id = await askId(body.typed_id);
      history.replaceState({ ...history.state, typedId: body.typed_id }, "");
    } else if (refused === "consent_needed") {
      // The study may have been edited while this page waited.
      if (waitingFor) return location.reload();
      if (!(await checkDevice())) return leave("incompatible_device");
      body.consented = await askConsent();
      if (!body.consented) return leave("no_consent");
    } else {
      const waits = WORTH_WAITING.includes(refused);
      if (waits && exit.advice) exit.advice = "advice_wait";
      if (waitingFor !== refused) showExit({ ...exit, outcome: (waitingFor = refused) });
      if (!waits) return null;
      body.consented = false;
      await sleep(RECHECK_MS);
    }
  }
}
