// Timing by the screen's frames, for every timed task.

const FEWEST_GAPS = 15;

/** @returns {Promise<number>} */
const frame = () => new Promise(requestAnimationFrame);

const outOfSight = () => document.hidden || document.querySelector("dialog[open]") !== null;

/**
 * Resolves just after the next frame is drawn, with the time then.
 * @returns {Promise<number>}
 */
export const painted = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      port2.postMessage(null);
    }),
  );

/**
 * Dropped frames only ever make gaps longer, and some browsers round each one. So this is the mean of the short gaps.
 * @param {number[]} gaps
 */
function frameLength(gaps) {
  const sorted = [...gaps].sort((a, b) => a - b);
  const short = sorted.filter((gap) => gap < 1.5 * sorted[Math.floor(sorted.length / 4)]);
  return short.reduce((sum, gap) => sum + gap) / short.length;
}

/**
 * Waits until the page has been in sight for `ms` on end, and resolves in the last frame of that time.
 * @param {number} ms
 */
async function leadIn(ms) {
  /** @type {number[]} */
  let times = [];
  const restart = () => {
    times = [];
  };
  document.addEventListener("visibilitychange", restart);
  while (times.length <= FEWEST_GAPS || times[times.length - 1] - times[0] < ms) {
    const time = await frame();
    if (outOfSight()) restart();
    // A coarse clock gives several frames the same time.
    else if (time !== times.at(-1)) times.push(time);
  }
  document.removeEventListener("visibilitychange", restart);
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  return { frameMs: frameLength(gaps), due: times[times.length - 1] };
}

/**
 * A frame that was held up still carries the time at which it was due. This gives the time of the one it became.
 * @param {number} due
 * @param {number} frameMs
 */
const actualTime = (due, frameMs) => due + Math.max(Math.floor((performance.now() - due) / frameMs), 0) * frameMs;

/**
 * After a lead-in that measures the refresh rate, shows something for the whole number of frames nearest to `ms`.
 * It is taken down at once if the page goes out of sight, or it would still be there on the participant's return.
 * @param {{leadInMs: number, ms: number, show: () => void, hide: () => void}} exposure
 * @returns {Promise<{shownMs: number, interrupted: boolean}>}
 */
export async function expose({ leadInMs, ms, show, hide }) {
  const { frameMs, due } = await leadIn(leadInMs);
  const wantedMs = Math.max(Math.round(ms / frameMs), 1) * frameMs;
  const start = actualTime(due, frameMs);
  show();

  const over = new AbortController();
  /** @type {Promise<number>} */
  const hidden = new Promise((resolve) => {
    const onChange = () => document.hidden && resolve(performance.now());
    document.addEventListener("visibilitychange", onChange, { signal: over.signal });
  });
  let now = start;
  // Dropped frames count too, since the picture stays up through them.
  while (now - start < wantedMs - frameMs / 2 && !outOfSight()) {
    now = actualTime(await Promise.race([hidden, frame()]), frameMs);
  }
  over.abort();
  hide();
  return { shownMs: Math.max(now - start, 0), interrupted: outOfSight() };
}
