// Answers wait here, across reloads, until the server has committed them.

import { forget, recall, remember } from "./memory.js";
import { send } from "./server.js";

// The participant has gone on in another tab or on another device.
export class Elsewhere extends Error {}

export class Outbox {
  constructor(session) {
    this.key = `cogsite:outbox:${session.participant}`;
    this.draftKey = `cogsite:draft:${session.participant}`;
    this.token = session.token;
    // Rejects if the server ever refuses an answer.
    this.failure = new Promise((_, reject) => (this.onFailure = reject));
    this.failure.catch(() => {});
    // Resolves when everything added so far is stored.
    this.sent = Promise.resolve();
    this.leftOver = new Set(Object.keys(this.waiting).map(Number));
    for (const [number, body] of Object.entries(this.waiting)) this.enqueue(number, body);
    this.stopOtherTabs();
    addEventListener("beforeunload", (event) => Object.keys(this.waiting).length && event.preventDefault());
  }

  stopOtherTabs() {
    try {
      this.tabs = new BroadcastChannel(this.key);
      this.tabs.onmessage = () => this.onFailure(new Elsewhere());
      this.tabs.postMessage("opened");
    } catch {
      // Firefox blocks this along with cookies. A tab then stops when the server already has its answer.
    }
  }

  get waiting() {
    return recall(this.key) ?? {};
  }

  // Keeps what has been entered for a trial until its answer is added.
  draft(number) {
    return { kept: recall(this.draftKey)?.[number], keep: (values) => remember(this.draftKey, { [number]: values }) };
  }

  add(number, body) {
    remember(this.key, { ...this.waiting, [number]: body });
    forget(this.draftKey);
    this.enqueue(number, body);
  }

  discard() {
    forget(this.key);
    forget(this.draftKey);
  }

  enqueue(number, body) {
    this.sent = this.sent.then(async () => {
      try {
        const { stored } = await send("PUT", `/api/participant/trials/${number}/answer`, body, this.token);
        if (!stored && !this.leftOver.has(Number(number))) this.onFailure(new Elsewhere());
      } finally {
        // One that was rejected goes too, so that a reload asks the trial again.
        const { [number]: _, ...rest } = this.waiting;
        remember(this.key, rest);
      }
    });
    this.sent.catch(this.onFailure);
  }
}
