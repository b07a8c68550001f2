// The only part that holds the key and talks to Doorstep. The browser stops it at will, so all state is in storage.
import { call, Unpaired, Unreachable } from "./doorstep.js";
import { pair, unpair } from "./pairing.js";
import { dropQueued, enqueue, flush, queued } from "./queue.js";
import { forgetUngranted, isOn, patternOf, registerScripts, sitesOn, turnOff, turnOn } from "./sites.js";

const { local, session } = chrome.storage;
const INTENT_LASTS_MS = 120_000;

// What a tab's panel shows stays here, out of reach of the portal's process.
async function show(tab, shown) {
  await session.set({ [`tab:${tab.id}`]: shown });
  tell(tab, { type: "changed" });
}
const shownIn = async (tab) => (await session.get(`tab:${tab.id}`))[`tab:${tab.id}`];
const tell = (tab, message) => chrome.tabs.sendMessage(tab.id, message).catch(() => {}); // it may have closed

async function sendPage(page, tab) {
  const { pairing } = await local.get("pairing");
  if (!pairing) return {};
  try {
    await flush();
    const answer = await call("POST", "pages", page);
    await local.set({ contributes: answer.contributes });
    await show(tab, { ...answer, cards: [], origin: pairing.origin });
    return { cards: answer.cards, hasPanel: answer.summary !== null };
  } catch (error) {
    let trouble = error.message;
    if (error instanceof Unreachable && (await local.get("contributes")).contributes !== false) {
      trouble += (await enqueue(page)) ? " This page is kept, and sent when it is back." : "";
    }
    await show(tab, { trouble });
    return { hasPanel: true, stop: error instanceof Unpaired };
  }
}

async function choose(choice, tab) {
  const shown = await shownIn(tab);
  shown.panel.choices = await call("PATCH", `properties/${shown.panel.property_id}`, choice);
  await show(tab, shown);
}

// The browser's prompt closes the popup, so what the user asked for is noted first, and done once it is granted.
const fulfil = () =>
  navigator.locks.request("intent", async () => {
    const { intent } = await session.get("intent");
    if (!intent || Date.now() - intent.at > INTENT_LASTS_MS) return;
    if (!(await chrome.permissions.contains({ origins: [patternOf(intent.origin)] }))) return;
    await session.remove(["intent", "trouble"]);
    await (intent.action === "pair" ? pair : turnOn)(intent.origin).catch(({ message }) => session.set({ trouble: message }));
  });

const FROM_A_SITE = {
  async page({ page }, sender) {
    // The browser vouches for the sender's address, so a site can offer only its own pages.
    const { origin } = new URL(sender.url);
    return (await isOn(origin)) && new URL(page.url).origin === origin ? sendPage(page, sender.tab) : { stop: true };
  },
  isOn: async (_, sender) => ({ isOn: await isOn(new URL(sender.url).origin) }),
};

const FROM_THE_PANEL = {
  shown: async (_, { tab }) => ({ shown: await shownIn(tab), ...(await local.get("folded")) }),
  choose: ({ choice }, { tab }) => choose(choice, tab),
  fold: ({ folded }) => local.set({ folded }),
  size: (message, { tab }) => tell(tab, message),
};

const FROM_THE_POPUP = {
  async state() {
    const [{ pairing, contributes }, { trouble }] = await Promise.all([local.get(["pairing", "contributes"]), session.get("trouble")]);
    const paired = pairing && { origin: pairing.origin, user: pairing.user, contributes };
    return { paired, trouble, sites: await sitesOn(), queued: (await queued()).length };
  },
  async intend({ action, origin }) {
    await session.set({ intent: { action, origin, at: Date.now() } });
    await fulfil();
  },
  async turnOff({ origin }) {
    await turnOff(origin);
    await dropQueued((entry) => new URL(entry.url).origin === origin);
  },
  unpair,
};

function handlersFor({ url }) {
  if (url.startsWith(chrome.runtime.getURL("popup.html"))) return FROM_THE_POPUP;
  return url.startsWith(chrome.runtime.getURL("panel.html")) ? FROM_THE_PANEL : FROM_A_SITE;
}

chrome.runtime.onMessage.addListener((message, sender, reply) => {
  const handle = handlersFor(sender)[message.type];
  if (!handle) return false;
  handle(message, sender).then((result) => reply(result ?? {}), (error) => reply({ error: error.message }));
  return true;
});

async function start() {
  await registerScripts();
  await flush().catch(() => {}); // the alarm tries again
}

chrome.permissions.onAdded.addListener(fulfil);
chrome.permissions.onRemoved.addListener(forgetUngranted);
chrome.runtime.onInstalled.addListener(start);
chrome.runtime.onStartup.addListener(start);
chrome.alarms.onAlarm.addListener(() => flush().catch(() => {}));
chrome.tabs.onRemoved.addListener((id) => session.remove(`tab:${id}`));
