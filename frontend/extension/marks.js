// The marks on a page of results. Each floats over its card, so no element of the site is touched.
import { element } from "../scripts/dom.js";

const TALLEST_CARD = 900;
const INSET = 8;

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

// Null if the card's corner is off the screen, or under a sticky header or a dialog.
function visibleArea(card) {
  const { left, top, right, height } = card.getBoundingClientRect();
  if (!height || top + INSET < 0 || top > innerHeight) return null;
  const onTop = document.elementFromPoint(Math.max(left, 0) + 2 * INSET, Math.min(top + 2 * INSET, innerHeight - 1));
  if (!onTop || !(card.contains(onTop) || onTop.contains(card))) return null;
  return { left, top, height, width: Math.min(right, document.documentElement.clientWidth) - left };
}
