// Errors from the server, and photos that fail to load.
import { on } from "./dom.js";
import { fadeLater, onFailure, toast, toasts } from "./messages.js";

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
onFailure("*", complain);
// A menu that saves itself must not go on showing a choice that was not saved.
onFailure('form[hx-trigger="change"]:not(:has([type=file]))', (form) => form.reset());

const dropPhoto = (image) => image.matches?.(".photo img") && image.remove();
document.addEventListener("error", (event) => dropPhoto(event.target), true);
[...document.images].filter((image) => image.complete && image.currentSrc && !image.naturalWidth).forEach(dropPhoto);
[...toasts.children].forEach(fadeLater);
