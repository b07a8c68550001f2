// Runs on a site that is turned on. It only watches: it never clicks, scrolls or loads anything of the site's.
import { Overlay } from "./overlay.js";
import { pageLinks, snapshot } from "./snapshot.js";
import { Viewing } from "./viewing.js";

const QUIET_MS = 600;
const LONGEST_WAIT_MS = 3000; // for a page that never rests
const LONGEST_GAP_MS = 60_000;

function watch() {
  const [overlay, viewing, ended] = [new Overlay(), new Viewing(), new AbortController()];
  let timer, waitingSince, sent, sentAt, gap, sending, isStale;

  function soon() {
    if (ended.signal.aborted) return;
    waitingSince ??= Date.now();
    // A clock or a carousel changes a page for ever, so each repeat waits twice as long.
    const rest = sent?.address === location.href && !isStale ? sentAt + gap - Date.now() : 0;
    clearTimeout(timer);
    timer = setTimeout(look, Math.max(Math.min(QUIET_MS, waitingSince + LONGEST_WAIT_MS - Date.now()), rest));
  }

  async function look() {
    waitingSince = null;
    if (sending || document.prerendering) return soon();
    const [address, text] = [location.href, document.body?.innerText ?? ""];
    const isSame = sent?.address === address && sent.text === text;
    if (isSame && !isStale) return;
    gap = sent?.address === address ? Math.min(2 * gap, LONGEST_GAP_MS) : QUIET_MS;
    [sent, sentAt, sending, isStale] = [{ address, text }, Date.now(), true, false];
    const { leftovers, ...shown } = viewing.current(text);
    const page = { ...shown, html: snapshot(leftovers), links: pageLinks() };
    if (isSame) page.age_seconds = null; // it is stored already
    // It fails once the extension has been updated or removed.
    const answer = await chrome.runtime.sendMessage({ type: "page", page }).catch(() => ({ stop: true }));
    sending = false;
    if (ended.signal.aborted) return;
    if (address === location.href) overlay.show(answer);
    if (answer.stop) stop();
  }

  const changes = new MutationObserver(() => {
    overlay.pageChanged();
    soon();
  });

  function stop() {
    ended.abort();
    changes.disconnect();
    clearTimeout(timer);
    globalThis.isWatching = false;
  }

  // A home may have been hidden or cut in another tab.
  function lookAgain() {
    isStale = true;
    soon();
  }

  const options = { signal: ended.signal };
  changes.observe(document.documentElement, { childList: true, characterData: true, subtree: true });
  addEventListener("scroll", () => (gap = Math.min(gap, QUIET_MS)), { ...options, capture: true }); // for endless lists
  addEventListener("popstate", () => (viewing.wentBack(), soon()), options);
  addEventListener("pageshow", ({ persisted }) => persisted && lookAgain(), options);
  document.addEventListener("visibilitychange", () => !document.hidden && overlay.isShown && lookAgain(), options);
  chrome.runtime.onMessage.addListener((message) => {
    if (message.type === "size") overlay.resize(message);
    if (message.type !== "off") return;
    stop();
    overlay.remove();
  });
  globalThis.overlay?.remove();
  globalThis.overlay = overlay;
  soon();
}

// These globals are the extension's own, and outlast a second injection into one page.
chrome.runtime.sendMessage({ type: "isOn" }).then(({ isOn }) => {
  if (!isOn || globalThis.isWatching || document.contentType !== "text/html") return;
  globalThis.isWatching = true;
  watch();
});
