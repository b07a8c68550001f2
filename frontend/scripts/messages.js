// Toasts, and the words for a request that failed. It attaches nothing, so any bundle may import it.
import { element, on } from "./dom.js";

export const toasts = document.querySelector(".toasts");

export function fadeLater(shown) {
  setTimeout(() => shown.remove(), 2500 + 50 * shown.textContent.length);
}

export function toast(text) {
  toasts.replaceChildren(element("p", "toast", text));
  fadeLater(toasts.firstChild);
}

// Calls `handle` with the element that sent a request, why it failed, and its status if it was answered.
export function onFailure(selector, handle) {
  on("htmx:response:error", selector, (source, { detail: { ctx } }) => {
    const { status, headers } = ctx.response;
    ctx.hx.reswap = "none"; // a proxy's error page is no part of ours
    handle(source, headers.has("HX-Reswap") ? ctx.text : `The server answered ${status}. Try again shortly.`, status);
  });
  on("htmx:error", selector, (source) => handle(source, "Doorstep can't be reached. Check your connection and try again."));
}
