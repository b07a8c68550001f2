// The filters of the homes page. They agree with the list and the address, or the page says that they don't.
import { remember, stepTo } from "./address.js";
import { on } from "./dom.js";
import { onFailure, toast } from "./messages.js";

const [form, sheet, showButton] = ["filters", "filter-sheet", "show-results"].map((id) => document.getElementById(id));
const named = (name) => [...form.elements].filter((control) => control.name === name);

export const results = () => document.getElementById("results");
export const query = () => results().dataset.query;

// Calls `handle` with the earlier query, whenever the list has been replaced.
export const onResults = (handle) => form.addEventListener("results", ({ detail }) => handle(detail));

// Sets `near` or `polygon`, in place of those that are named in `replaced`.
export function setArea(name, value, replaced = [name]) {
  const earlier = replaced.flatMap(named);
  if (earlier.length) toast("This replaces your earlier area. Back returns to it.");
  earlier.forEach((input) => input.remove());
  const input = Object.assign(document.createElement("input"), { type: "hidden", name, value });
  input.setAttribute("form", form.id);
  results().append(input);
  form.requestSubmit();
}

function showState(failure = "", status = undefined) {
  const isRefused = status === 422;
  form.toggleAttribute("data-failed", Boolean(failure));
  for (const slot of form.querySelectorAll("[data-failure]")) slot.textContent = failure;
  form.querySelector("[data-retry]").hidden = isRefused;
  form.querySelector("[data-undo]").search = query();
  showButton.disabled = Boolean(failure);
  showButton.textContent = !failure ? `Show ${results().dataset.total}` : isRefused ? "Correct this to see the homes" : "The homes did not load";
}

// On a phone the sheet covers the list, so it repeats the list's chips.
function repeatChips() {
  const chosen = document.getElementById("chosen");
  if (chosen.contains(document.activeElement)) sheet.focus();
  chosen.replaceChildren(...[...results().querySelectorAll(".chip")].map((chip) => chip.cloneNode(true)));
}

// A control that has been changed again since it was sent is left alone.
function settleControls(sent) {
  const understood = new URLSearchParams(query());
  // What was sent through these is now a chip.
  for (const input of form.querySelectorAll("[data-adds]")) {
    if (sent.getAll(input.name).includes(input.value)) input.value = "";
  }
  // So is an unwanted word from the search box. A monthly cost implies renting.
  for (const name of ["q", "transaction"]) {
    if (form.elements[name].value === sent.get(name)) form.elements[name].value = understood.get(name) ?? "";
  }
}

let shown = query();
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement !== form || ctx.status !== "swapped" || ctx.response.status >= 400) return;
  const earlier = shown;
  shown = query();
  if (shown !== earlier) stepTo(shown);
  remember({ place: null });
  settleControls(new URL(ctx.request.action, location).searchParams);
  showState();
  repeatChips();
  form.dispatchEvent(new CustomEvent("results", { detail: earlier }));
});
onFailure("#filters", (_, failure, status) => showState(failure, status));

on("click", ".explorer .chip", ({ dataset: { name, value } }, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  for (const control of named(name)) {
    if (control.type === "radio") control.checked = !control.value;
    else if (control.matches("[data-adds]")) continue;
    else if (["text", "search", "date"].includes(control.type)) control.value = "";
    else if (control.value !== value) continue;
    else if (control.type === "checkbox") control.checked = false;
    else control.value = "";
  }
  form.requestSubmit();
});

// The box's own × fires no `change`.
on("input", "#filters [type=search]", (box) => !box.value && form.requestSubmit());

showState();
repeatChips();
