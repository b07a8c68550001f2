// The place in the list of homes, which Back and a reload return to, however many pages down it is.
import { remember, remembered } from "./address.js";
import { onFailure } from "./messages.js";

const list = () => document.getElementById("results");
const cards = () => [...list().querySelectorAll(".card")];
let returningTo = null;
let resting;

function rememberPlace() {
  clearTimeout(resting);
  if (returningTo || !list().checkVisibility()) return;
  const index = cards().findIndex((card) => card.getBoundingClientRect().top >= 0);
  const card = cards()[index];
  const isScrolled = card && (list().scrollTop || scrollY);
  remember({ place: isScrolled ? { home: card.dataset.home, index, top: card.getBoundingClientRect().top } : null });
}

export function returnToPlace() {
  returningTo = list().checkVisibility() ? remembered().place : null;
  approach();
}

// Homes may have come or gone since. If the home itself has, the one that is now in its place will do.
function approach() {
  if (!returningTo) return;
  const [{ home, index, top }, all, more] = [returningTo, cards(), list().querySelector(".more")];
  const same = all.findIndex((card) => card.dataset.home === home);
  // With too few cards below it, the list could not scroll that far.
  if (more && all.length < (same < 0 ? index : same) + 12) return more.scrollIntoView(); // which loads them
  const card = all[same < 0 ? Math.min(index, all.length - 1) : same];
  const scroller = getComputedStyle(list()).overflowY === "visible" ? window : list();
  if (card) scroller.scrollBy(0, card.getBoundingClientRect().top - top);
  returningTo = null;
}

history.scrollRestoration = "manual";
document.addEventListener("htmx:finally:request", approach);
onFailure(".more", () => (returningTo = null));
// Whoever has begun to move about is not pulled away.
for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) addEventListener(type, () => (returningTo = null), { passive: true });
addEventListener("scroll", () => (clearTimeout(resting), (resting = setTimeout(rememberPlace, 300))), true);
addEventListener("click", rememberPlace, true);
