// Back and Forward on every page: each shows what the server says now.
import { on } from "./dom.js";

// Some browsers keep a page for Back in spite of `no-store`, and its user may have signed out since.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.body.style.visibility = "hidden";
  location.reload();
});

// These forms' choices are in the address. On Back, a browser would show those that led away from it.
for (const form of document.querySelectorAll("form:not([method=post])")) form.setAttribute("autocomplete", "off");

// The form sends whoever is signed in forward again, so Back could never get past it.
on("htmx:after:request", 'form[action="/sign-in"]', (_, event) => {
  const next = event.detail.ctx.response.headers.get("HX-Redirect");
  if (!next) return;
  event.preventDefault();
  location.replace(next);
});

on("click", "[data-back]", (control, event) => {
  const isFromHere = document.referrer.startsWith(location.origin);
  if (control.href && !(isFromHere && history.length > 1)) return;
  event.preventDefault();
  history.back();
});
