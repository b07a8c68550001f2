// The marks on a page of results. Each floats over its card, so no element of the site is touched.
import { element } from "../scripts/dom.js";

const TALLEST_CARD = 900;
const PROBE = 16; // pixels

export class Marks {
  layer = element("div", "marks");
  #marks = [];
  #isDue = false;

  constructor() {
    // Scrolling doesn't bubble, and a list may scroll by itself.
    for (const type of ["scroll", "resize", "load", "transitionend"]) addEventListener(type, () => this.redraw(), { capture: true, passive: true });
  }

  set(cards) {
    this.#marks = cards.map(({ links, badges, hidden }) => {
      // As generated content, which the site can't find with `window.find`.
      const drawn = badges.map(({ text, tone }) => {
        const badge = element("span", `badge ${tone}`);
        badge.dataset.text = text;
        return badge;
      });
      return { links, box: Object.assign(element("div", hidden ? "mark dimmed" : "mark", ...drawn), { hidden: true }) };
    });
    this.layer.replaceChildren(...this.#marks.map(({ box }) => box));
    this.redraw();
  }

  redraw() {
    if (this.#isDue || !this.#marks.length) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#place();
    });
  }

  #place() {
    const anchors = Map.groupBy(document.links, (link) => link.href);
    const origin = this.layer.getBoundingClientRect();
    const own = this.#marks.map(({ links }) => links.flatMap((link) => anchors.get(link) ?? []));
    const owners = ownersOf(own);
    const areas = own.map((links) => links.map((link) => visibleArea(cardOf(link, owners))).find(Boolean));
    this.#marks.forEach(({ box }, index) => {
      const area = areas[index];
      box.hidden = !area;
      if (!area) return;
      box.style.clipPath = `inset(${area.covered}px 0 0)`;
      const sizes = { left: area.left - origin.left, top: area.top - origin.top, width: area.width, height: area.height };
      for (const [name, pixels] of Object.entries(sizes)) box.style[name] = `${pixels}px`;
    });
  }
}

// For each element around a card's link: that card, or null if it holds several.
function ownersOf(anchorsByCard) {
  const owners = new Map();
  anchorsByCard.forEach((anchors, card) => {
    for (let node of anchors) for (; node && owners.get(node) !== null; node = node.parentElement) owners.set(node, (owners.get(node) ?? card) === card ? card : null);
  });
  return owners;
}

// The largest box around a link that holds no other advert.
function cardOf(link, owners) {
  let card = link;
  for (let parent; owners.get((parent = card.parentElement)) != null; card = parent) {
    if (parent === document.body || parent.offsetHeight > TALLEST_CARD) break;
  }
  return card;
}

// `covered` is how much of its top is off the screen or under a sticky header. Null if all is, or under a dialog.
function visibleArea(card) {
  const { left, top, right, bottom, height } = card.getBoundingClientRect();
  for (let y = Math.max(top, 0); y + PROBE < Math.min(bottom, innerHeight); y += PROBE) {
    const onTop = document.elementFromPoint(Math.max(left, 0) + PROBE, y + PROBE / 2);
    if (onTop && (card.contains(onTop) || onTop.contains(card))) {
      return { left, top, height, width: Math.min(right, document.documentElement.clientWidth) - left, covered: y - top };
    }
    if (y > innerHeight / 3) break; // no header is that tall
  }
  return null;
}
