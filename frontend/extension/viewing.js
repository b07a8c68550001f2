// Which page is on show, and since when. A site may change its address without a reload, and draw the page later.
const FRESH_FOR_MS = 15_000; // time to draw; later changes to an open tab don't make its prices any newer
const OLDEST_MS = 14 * 86_400_000;
const REPLACED = 0.1; // the share of the text that must have gone for it to be another page
const DATA = "script:not([src]), meta[content], link[rel=canonical]";

const headings = () => [...document.querySelectorAll("h1")].map((heading) => heading.textContent).join("\n");
const length = (lines) => lines.reduce((sum, line) => sum + line.length, 0);

export class Viewing {
  constructor() {
    const [load] = performance.getEntriesByType("navigation");
    const isLoaded = load?.name === location.href;
    this.url = location.href;
    this.status = (isLoaded && load.responseStatus) || 200;
    // Back, and a restored tab, show a copy of unknown age.
    this.since = load?.type === "back_forward" || document.wasDiscarded ? null : performance.timeOrigin;
    this.earlierData = new Map();
    // Turned on in a tab that has moved since it loaded, the embedded data is some other page's.
    if (load && new URL(load.name).pathname !== location.pathname) this.earlierData = this.#data();
    this.#note(document.body?.innerText ?? "");
  }

  wentBack() {
    this.backTo = location.href;
  }

  // With no age, a page is looked up and not stored. `leftovers` are elements that describe an earlier page.
  current(text) {
    let isSure = true;
    if (location.href !== this.url) {
      const lines = new Set(text.split("\n"));
      const lost = length(this.lines.filter((line) => !lines.has(line)));
      if (headings() !== this.headings || lost > REPLACED * length(this.lines)) this.#arrive();
      else isSure = lost === 0; // more of the same page, such as an endless list
    }
    if (isSure) this.#note(text);
    const age = this.since === null ? Infinity : Math.max(Date.now() - this.since - FRESH_FOR_MS, 0);
    return {
      url: isSure ? this.url : location.href,
      status: this.status,
      age_seconds: isSure && age < OLDEST_MS ? age / 1000 : null,
      leftovers: new Set([...this.earlierData].filter(([element, markup]) => element.outerHTML === markup).map(([element]) => element)),
    };
  }

  #arrive() {
    this.since = this.backTo === location.href ? null : Date.now();
    [this.url, this.status, this.earlierData, this.backTo] = [location.href, 200, this.data, null];
  }

  #note(text) {
    [this.lines, this.headings, this.data] = [text.split("\n"), headings(), this.#data()];
  }

  #data() {
    return new Map([...document.querySelectorAll(DATA)].map((element) => [element, element.outerHTML]));
  }
}
