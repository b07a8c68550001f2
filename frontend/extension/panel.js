// The panel, in its own frame. Doorstep words everything, and all of it enters the page as text.
import { element } from "../scripts/dom.js";

const main = document.querySelector("main");
const ask = (type, more) => chrome.runtime.sendMessage({ type, ...more });
const CHOICES = { favourite: ["Favourite", "Favourite"], hidden: ["Hide", "Hidden"], following: ["Follow", "Following"] };

function link(text, url) {
  return /^https?:\/\//.test(url) ? Object.assign(element("a", "", text), { href: url, target: "_blank", rel: "noreferrer" }) : text;
}

function lines(title, rows) {
  if (!rows.length) return "";
  const items = rows.map(({ label, value, detail, tone, url }) =>
    element("li", "", element("span", "", link(label, url)), element("strong", tone, value), detail && element("small", "", detail)),
  );
  return element("section", "", title && element("h2", "", title), element("ul", "lines", ...items));
}

function chart(steps) {
  if (!steps.length) return "";
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const scale = (values) => values.map((value) => (value - Math.min(...values)) / (Math.max(...values) - Math.min(...values) || 1));
  // The last step gets some room, so that today's cut shows.
  const xs = [...scale(steps.map(([at]) => Date.parse(at))).slice(0, -1).map((x) => 2 + 256 * x), 288];
  const ys = scale(steps.map(([, price]) => price)).map((y) => 36 - 32 * y);
  const [drawing, path] = [svg("svg"), svg("path")];
  drawing.setAttribute("viewBox", "0 0 290 40");
  drawing.setAttribute("aria-hidden", "true");
  path.setAttribute("d", `M${xs[0]} ${ys[0]}${xs.map((x, index) => `H${x}V${ys[index]}`).join("")}`);
  drawing.append(path);
  return drawing;
}

function buttons(choices) {
  const trouble = Object.assign(element("p", "message bad"), { hidden: true, role: "alert" });
  const made = Object.entries(CHOICES).map(([name, labels]) => {
    const button = Object.assign(element("button", "", labels[+choices[name]]), { id: name, ariaPressed: choices[name] });
    button.addEventListener("click", async ({ detail }) => {
      if (detail > 1) return; // the second half of a double click would undo the first
      const { error } = await ask("choose", { choice: { [name]: !choices[name] } });
      Object.assign(trouble, { textContent: error ?? "", hidden: !error });
    });
    return button;
  });
  return [element("div", "buttons", ...made), trouble];
}

function advert(panel, origin) {
  return [
    panel.price && element("p", "price", panel.price),
    panel.badges.length ? element("p", "badges", ...panel.badges.map(({ text, tone }) => element("span", `badge ${tone}`, text))) : "",
    ...panel.warnings.map((warning) => element("p", "message bad", warning)),
    ...(panel.choices ? buttons(panel.choices) : []),
    lines("", panel.facts),
    lines("Also advertised on", panel.elsewhere),
    chart(panel.steps),
    lines("Price history", panel.history),
    panel.note && element("section", "", element("h2", "", "Your note"), element("p", "note", panel.note)),
    panel.property_id ? element("p", "", link("Open in Doorstep", `${origin}/homes/${panel.property_id}`)) : "",
  ];
}

async function draw() {
  const { shown, folded } = await ask("shown");
  if (!shown) return;
  const { panel, summary, trouble, origin } = shown;
  const isAlarming = trouble || panel?.warnings.length;
  const fold = element("button", `fold ${isAlarming ? "alarming" : ""}`, Object.assign(element("img", ""), { src: "icon.png", alt: "" }));
  Object.assign(fold, { id: "fold", ariaExpanded: !folded, ariaLabel: "Doorstep", title: folded ? "Show Doorstep" : "Fold away" });
  fold.addEventListener("click", () => ask("fold", { folded: !folded }).then(draw));
  if (!folded) fold.append(element("span", "", panel || trouble ? "Doorstep" : summary));
  const said = trouble ? element("p", "message warn", trouble) : panel && summary && element("p", "message info", summary);
  const focused = document.activeElement.id;
  main.className = folded ? "folded" : panel || trouble ? "" : "brief";
  main.replaceChildren(fold, ...(folded ? [] : [said || "", ...(panel ? advert(panel, origin) : [])]));
  document.getElementById(focused)?.focus();
  reportSize();
}

function reportSize() {
  const width = { folded: 44, brief: 280 }[main.className] ?? 320;
  if (main.hasChildNodes()) ask("size", { width, height: Math.ceil(main.getBoundingClientRect().height) });
}

document.documentElement.dataset.theme = location.hash === "#dark" ? "dark" : "light";
new ResizeObserver(reportSize).observe(main);
chrome.runtime.onMessage.addListener(({ type }) => void (type === "changed" && draw()));
draw();
