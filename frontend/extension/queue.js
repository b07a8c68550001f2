// Pages that wait for Doorstep to come back, each with the time at which it was shown.
import { call, Unpaired, Unreachable } from "./doorstep.js";
import { isOn } from "./sites.js";

const MOST_PAGES = 50;
const MOST_CHARACTERS = 8_000_000; // of the 10 MB that an extension may store
const OLDEST_MS = 14 * 86_400_000;
const ONE_VIEWING_MS = 600_000;

export const queued = async () => (await chrome.storage.local.get({ queue: [] })).queue;
const locked = (task) => navigator.locks.request("queue", task);

async function keep(queue) {
  await chrome.storage.local.set({ queue });
  await (queue.length ? chrome.alarms.create("flush", { periodInMinutes: 1 }) : chrome.alarms.clear("flush"));
}

async function pack(html) {
  const bytes = await new Response(new Blob([html]).stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  return btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// The oldest pages make room. Says whether this one was kept.
export const enqueue = ({ url, html, status, age_seconds: age }) =>
  locked(async () => {
    if (age === null) return false;
    const entry = { url, status, at: Date.now() - age * 1000, packed: await pack(html) };
    if (entry.packed.length > MOST_CHARACTERS) return false;
    const others = (await queued()).filter((one) => one.url !== url || Math.abs(entry.at - one.at) > ONE_VIEWING_MS);
    const queue = [...others, entry].slice(-MOST_PAGES);
    while (queue.reduce((sum, one) => sum + one.packed.length, 0) > MOST_CHARACTERS) queue.shift();
    await keep(queue);
    return true;
  });

export const dropQueued = (unwanted) => locked(async () => keep((await queued()).filter((entry) => !unwanted(entry))));

// The oldest first, and before any new page: one that came after a newer one would change no price.
export const flush = () =>
  locked(async () => {
    const queue = (await queued()).sort((a, b) => a.at - b.at);
    if (queue.length) await chrome.alarms.create("flush", { periodInMinutes: 1 }); // a restart may clear it
    while (queue.length) {
      const { url, status, at, packed } = queue.shift();
      const age = Math.max(Date.now() - at, 0);
      if (age < OLDEST_MS && (await isOn(new URL(url).origin))) {
        await call("POST", "pages", { url, status, html: await unpack(packed), age_seconds: age / 1000 }).catch((error) => {
          if (error instanceof Unreachable || error instanceof Unpaired) throw error; // any other would recur
        });
      }
      await keep(queue);
    }
  });
