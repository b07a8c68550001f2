// The toolbar's popup: pair, and turn sites on and off.
import { element } from "../scripts/dom.js";
import { patternOf } from "./sites.js";

const find = (selector) => document.querySelector(selector);
const ask = (type, more) => chrome.runtime.sendMessage({ type, ...more });
const { address } = find("form").elements;
const typedOrigin = () => (/^https?:/i.test(address.value) && URL.canParse(address.value) ? new URL(address.value).origin : null);
let state;

function drawForm() {
  const isOn = state.paired && state.sites.includes(typedOrigin());
  find("#question").textContent = state.paired ? "Send the pages that I open on" : "Your Doorstep, open on its Extension page";
  Object.assign(find("#submit"), { textContent: isOn ? "It is on here" : state.paired ? "Turn on" : "Pair", disabled: isOn });
}

async function draw() {
  state = await ask("state");
  const { paired, sites, queued, trouble } = state;
  const waiting = queued ? `Doorstep can't be reached. Pages that wait to be sent: ${queued}.` : "";
  Object.assign(find("#trouble"), { textContent: trouble ?? waiting, hidden: !(trouble ?? waiting) });
  const rows = sites.map((origin) => {
    const off = Object.assign(element("button", "", "Turn off"), { onclick: () => ask("turnOff", { origin }) });
    return element("li", "", element("span", "", new URL(origin).host), off);
  });
  find("#sites ul").replaceChildren(...rows);
  find("#sites").hidden = !rows.length;
  find("#paired").hidden = !paired;
  const role = paired?.contributes === false ? " It only looks homes up." : "";
  find("#paired p").textContent = paired ? `Paired with ${new URL(paired.origin).host} as ${paired.user}.${role}` : "";
  if (paired?.origin === typedOrigin()) address.value = "";
  drawForm();
}

find("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const origin = typedOrigin();
  if (!origin) return;
  // Nothing is awaited first, as a browser asks for a permission only straight after a click.
  ask("intend", { action: state.paired ? "turnOn" : "pair", origin });
  chrome.permissions.request({ origins: [patternOf(origin)] });
});
find("#paired button").addEventListener("click", () => ask("unpair"));
address.addEventListener("input", drawForm);
chrome.storage.onChanged.addListener(draw);

chrome.tabs.query({ active: true, currentWindow: true }).then(([tab]) => {
  if (/^https?:/.test(tab?.url)) address.value = new URL(tab.url).origin;
  draw();
});
