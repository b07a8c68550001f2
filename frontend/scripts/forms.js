// Conveniences of forms and buttons.
import htmx from "htmx.org";
import { on } from "./dom.js";
import { toast } from "./messages.js";

on("change", "input, select", (control) => {
  const form = control.form;
  if (!form?.matches("[data-submit-on-change]")) return;
  // One choice can have two boxes, such as a chip and a table's row.
  for (const twin of form.elements) {
    if (twin.type === "checkbox" && twin.name === control.name && twin.value === control.value) twin.checked = control.checked;
  }
  form.requestSubmit();
});

on("htmx:after:request", "form[data-reset]", (form, { detail: { ctx } }) => {
  if (ctx.response.status >= 400) return;
  for (const control of form.elements) if (["text", "email"].includes(control.type)) control.value = "";
});

// Between a form's answer and the next page, a second press must not send it again.
let isLeaving = false;
on("htmx:after:request", "*", (_, { detail: { ctx } }) => (isLeaving ||= ctx.response.headers.has("HX-Redirect")));
on("htmx:before:request", "*", (_, event) => isLeaving && event.preventDefault());
// The second half of a double click lands on whatever has taken the place of its button, or of its chip.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("form[method=post] button:not([type=button]), a.chip")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

let typing;
on("input", "[data-suggest]", (input) => {
  clearTimeout(typing);
  const address = `${input.dataset.suggest}?${new URLSearchParams({ typed: input.value })}`;
  typing = setTimeout(() => htmx.ajax("GET", address, { target: input.list, swap: "innerHTML" }), 150);
});

on("change", "[data-channels] [name=channel]", (choice) => {
  const field = choice.closest("[data-channels]").querySelector(".field");
  field.querySelector("span").textContent = choice.dataset.label;
  field.querySelector("small").textContent = choice.dataset.hint;
});

on("click", "[data-own-zone]", (button) => {
  button.form.elements.time_zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  button.form.requestSubmit();
});

on("click", "[data-copy]", async (button) => {
  const input = button.previousElementSibling;
  input.select();
  await navigator.clipboard?.writeText(input.value);
  toast(navigator.clipboard ? "Copied." : "Selected. Copy it with your keyboard."); // plain HTTP has no clipboard
});

// Unlike the clipboard's API, this works over plain HTTP, and is done before the advert's tab takes the focus.
on("click", "[data-copy-letter]", () => {
  document.getElementById("letter").select();
  toast(document.execCommand("copy") ? "Your letter is copied." : "Selected. Copy it with your keyboard.");
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.firstElementChild.contains(event.target)) menu.open = false;
});
