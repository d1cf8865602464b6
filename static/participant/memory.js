// What must survive a reload. A browser that blocks cookies blocks localStorage too, and a full one refuses to
// write. There the tab's history entry keeps it.

// Safari allows 100 changes to the history in 30 seconds, which someone who is typing would soon use up.
const BURST = 20;
const REFILL_MS = 500;

const inTab = {};
let recentWrites = 0;
let overdue = false;

function writeHistory() {
  recentWrites++;
  try {
    history.replaceState({ ...history.state, ...inTab }, "");
    overdue = false;
  } catch {
    overdue = true;
  }
}

setInterval(() => {
  recentWrites = Math.max(recentWrites - 1, 0);
  if (overdue) writeHistory();
}, REFILL_MS);
addEventListener("beforeunload", () => void (overdue && writeHistory()));

const tabMemory = () => ({ ...history.state, ...inTab });

export function recall(key) {
  // What is in the tab is newer than anything that localStorage still holds.
  if (key in tabMemory()) return tabMemory()[key];
  try {
    return JSON.parse(localStorage.getItem(key)) ?? undefined;
  } catch {
    return undefined;
  }
}

function store(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function remember(key, value) {
  if (store(key, value) && !(key in tabMemory())) return;
  inTab[key] = value;
  if (recentWrites < BURST) writeHistory();
  else overdue = true;
}

export function forget(key) {
  try {
    localStorage.removeItem(key);
  } catch {
    // Then it was never there.
  }
  if (tabMemory()[key] === undefined) return;
  inTab[key] = undefined;
  writeHistory();
}
