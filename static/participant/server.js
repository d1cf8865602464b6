// Requests that are repeated until the server has answered. Repeating any of them is harmless.

import { sleep } from "./dom.js";

const TIMEOUT_MS = 30000;
const offline = document.getElementById("offline");

export class Rejected extends Error {}

export async function persist(attempt, onRetry) {
  for (let failures = 0; ; failures++) {
    const timeout = new AbortController();
    // A slow connection gets longer each time, so that it too gets through.
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS * (1 + failures));
    try {
      const result = await attempt(timeout.signal).finally(() => clearTimeout(timer));
      offline.hidden = true;
      return result;
    } catch (error) {
      if (error instanceof Rejected) throw error;
      if (failures === 0) onRetry?.();
      else offline.hidden = false;
      await sleep(Math.min(250 * 2 ** failures, 5000) * (0.75 + Math.random() / 2));
    }
  }
}

export async function request(url, { token, body, ...options }) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(url, { ...options, headers, body: body && JSON.stringify(body) });
  if ([400, 404, 413].includes(reply.status)) throw new Rejected(`${url}: ${await reply.text()}`);
  if (!reply.ok) throw new Error(`${url}: ${reply.status}`);
  return reply;
}

export const send = (method, url, body, token) =>
  persist(async (signal) => (await request(url, { method, body, token, signal })).json());
