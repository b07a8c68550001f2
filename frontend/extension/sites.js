// The sites that the user has turned on, by origin. The content script runs on no others.
const { local } = chrome.storage;

// Firefox takes no port in a pattern, so `isOn` has the last word.
export function patternOf(origin) {
  const { protocol, hostname } = new URL(origin);
  return `${protocol}//${hostname}/*`;
}

export const sitesOn = async () => (await local.get({ sites: [] })).sites;
export const isOn = async (origin) => (await sitesOn()).includes(origin) && "pairing" in (await local.get("pairing"));

export async function tabsOf(origin) {
  return (await chrome.tabs.query({ url: patternOf(origin) })).filter((tab) => new URL(tab.url).origin === origin);
}

const changeSites = (change) =>
  navigator.locks.request("sites", async () => {
    const sites = await change(await sitesOn());
    await local.set({ sites });
    await chrome.scripting.unregisterContentScripts();
    const matches = [...new Set(sites.map(patternOf))];
    if (matches.length) await chrome.scripting.registerContentScripts([{ id: "site", matches, js: ["content.js"] }]);
  });

export const registerScripts = () => changeSites((sites) => sites);

export async function turnOn(origin) {
  await changeSites((sites) => [...new Set([...sites, origin])]);
  const open = (await tabsOf(origin)).filter((tab) => !tab.discarded);
  await Promise.allSettled(open.map(({ id }) => chrome.scripting.executeScript({ target: { tabId: id }, files: ["content.js"] })));
}

export async function turnOff(origin) {
  await changeSites((sites) => sites.filter((site) => site !== origin));
  await Promise.allSettled((await tabsOf(origin)).map(({ id }) => chrome.tabs.sendMessage(id, { type: "off" })));
  const { pairing } = await local.get("pairing");
  const needed = [...(await sitesOn()), ...(pairing ? [pairing.origin] : [])].map(patternOf);
  if (!needed.includes(patternOf(origin))) await chrome.permissions.remove({ origins: [patternOf(origin)] });
}

// For access that the user takes back in the browser's own settings.
export const forgetUngranted = () =>
  changeSites(async (sites) => {
    const granted = await Promise.all(sites.map((site) => chrome.permissions.contains({ origins: [patternOf(site)] })));
    return sites.filter((_, index) => granted[index]);
  });
