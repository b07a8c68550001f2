// The key is asked for in a tab where the user is signed in, so nobody has to copy it.
import { call, forgetPairing } from "./doorstep.js";
import { tabsOf } from "./sites.js";

// Runs in that tab.
async function askForKey(name) {
  const token = document.querySelector("[data-csrf]")?.dataset.csrf;
  if (!token) return null;
  const body = new URLSearchParams({ name, csrf_token: token });
  const response = await fetch(`${location.origin}/extension/pair`, { method: "POST", body, headers: { "HX-Request": "true" } });
  return response.ok ? response.json().catch(() => null) : { refusal: (await response.text()).slice(0, 200) };
}

export async function pair(origin) {
  const name = `Extension in ${navigator.userAgent.includes("Firefox") ? "Firefox" : "Chrome"}`;
  const tabs = (await tabsOf(origin)).filter(({ url, discarded }) => !discarded && new URL(url).pathname === "/extension");
  for (const tab of tabs) {
    const [{ result }] = await chrome.scripting.executeScript({ target: { tabId: tab.id }, func: askForKey, args: [name] });
    if (result?.refusal) throw new Error(result.refusal);
    if (result?.key) {
      await chrome.storage.local.set({ pairing: { origin, key: result.key, user: result.user } });
      return Promise.all(tabs.map(({ id }) => chrome.tabs.reload(id))); // our own page, which lists the keys
    }
  }
  throw new Error("Sign in to your Doorstep, open its Extension page, and press Pair there.");
}

export async function unpair() {
  const left = "The key could not be revoked from here. Revoke it on Doorstep's Extension page.";
  await call("DELETE", "key").catch(() => chrome.storage.session.set({ trouble: left }));
  await forgetPairing();
}
