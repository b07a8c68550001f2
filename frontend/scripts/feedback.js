// Toasts, errors from the server, and photos that fail to load.
import { element, on } from "./dom.js";

const toasts = document.querySelector(".toasts");

function fadeLater(shown) {
  setTimeout(() => shown.remove(), 2500 + 50 * shown.textContent.length);
}

export function toast(text) {
  toasts.replaceChildren(element("p", "toast", text));
  fadeLater(toasts.firstChild);
}

function errorSlot(source) {
  if (!source.matches("form")) return null;
  return (source.id && document.querySelector(`[data-error-of="${source.id}"]`)) || source.querySelector("[data-error]");
}

function complain(source, text) {
  if (source.matches("[data-quiet]")) return;
  const slot = errorSlot(source);
  if (slot?.parentElement.checkVisibility()) Object.assign(slot, { textContent: text, hidden: false });
  else toast(text);
}

on("htmx:before:request", "form", (form) => errorSlot(form)?.setAttribute("hidden", ""));
on("htmx:response:error", "*", (source, { detail: { ctx } }) => {
  ctx.hx.reswap = "none"; // a proxy's error page is no part of ours
  const isOurs = ctx.response.headers.has("HX-Reswap");
  complain(source, isOurs ? ctx.text : `The server answered ${ctx.response.status}. Try again shortly.`);
});
on("htmx:error", "*", (source) => complain(source, "Doorstep can't be reached. Check your connection and try again."));

const dropPhoto = (image) => image.matches?.(".photo img") && image.remove();
document.addEventListener("error", (event) => dropPhoto(event.target), true);
[...document.images].filter((image) => image.complete && image.currentSrc && !image.naturalWidth).forEach(dropPhoto);
[...toasts.children].forEach(fadeLater);
