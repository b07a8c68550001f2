// What is typed is kept in this browser until the server has it, so Back or an expired sign-in loses nothing.
// That covers every text area, and all the fields of a form with `data-draft`. Signing out wipes it all.
import { on, safely } from "./dom.js";
import { toast } from "./messages.js";

const { user } = document.body.dataset;
const PREFIX = "draft ";
const FORMS = "form[method=post]:is([data-draft], :has(textarea[name]))";
const MOST_AFTER_LEAVING = 30_000; // bytes; a browser finishes 64 kB of requests for a page that has gone

const keyOf = (form) => `${PREFIX}${user} ${location.pathname}${location.search} ${form.getAttribute("action")}`;
const textOf = (form) => form.querySelector("textarea[name]");
const isBox = ({ type }) => type === "checkbox" || type === "radio";

// Each field that is kept, by a name that is its own.
function fieldsOf(form) {
  const all = form.matches("[data-draft]") ? [...form.elements] : [textOf(form)];
  const kept = all.filter(({ name, type }) => name && !["hidden", "password", "file", "submit"].includes(type));
  const nth = (field) => kept.filter((other) => other.name === field.name && !isBox(other)).indexOf(field);
  return kept.map((field) => [`${field.name} ${isBox(field) ? `=${field.value}` : nth(field)}`, field]);
}

const valuesOf = (form) => Object.fromEntries(fieldsOf(form).map(([id, field]) => [id, isBox(field) ? field.checked : field.value]));
const isAt = (form, values) => JSON.stringify(valuesOf(form)) === JSON.stringify(values);

function keep(form, more = {}) {
  form.querySelector(".saved")?.replaceChildren();
  if (user) localStorage.setItem(keyOf(form), JSON.stringify({ values: valuesOf(form), was: textOf(form)?.defaultValue, ...more }));
}

function forget(isUnwanted) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX) && isUnwanted(key)) localStorage.removeItem(key);
}

// Two texts that both began as `was`.
function together(was, theirs, mine) {
  if (theirs === was.trim() || mine.includes(theirs)) return mine;
  if (theirs.includes(mine.trim())) return theirs;
  const isAddition = mine.startsWith(was) && /^\s/.test(mine.slice(was.length));
  return `${theirs}\n\n${isAddition ? mine.slice(was.length).trim() : mine}`;
}

function restore(form) {
  const draft = JSON.parse(localStorage.getItem(keyOf(form)));
  if (!draft) return;
  const [text, stored] = [textOf(form), valuesOf(form)];
  // Choices that were walked away from must not pass for the stored ones on a later visit.
  if (text || draft.isInterrupted || performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
    for (const [id, field] of fieldsOf(form)) if (id in draft.values) field[isBox(field) ? "checked" : "value"] = draft.values[id];
    if (text) text.value = together(draft.was, text.defaultValue, text.value);
  }
  if (isAt(form, stored) || (text && text.value.trim() === text.defaultValue)) return localStorage.removeItem(keyOf(form));
  keep(form);
  toast("What you had typed is back. It is not saved yet.");
}

// The server refuses a text that would overwrite another tab's, and knows it by what this one `was`.
function bodyOf(form) {
  const body = new URLSearchParams(new FormData(form));
  if (textOf(form)) body.set("was", textOf(form).defaultValue);
  return body;
}

on("input", FORMS, safely((form, { target }) => target.form === form && keep(form)));

on("htmx:before:request", FORMS, (form, { target, detail: { ctx } }) => {
  if (target !== form) return;
  ctx.sent = valuesOf(form);
  if (!form.matches("[data-saves-in-place]")) return;
  ctx.request.body = bodyOf(form); // afresh, as it may have waited for an earlier save
  ctx.request.keepalive = String(ctx.request.body).length < MOST_AFTER_LEAVING;
});

on("htmx:after:request", FORMS, (form, event) => {
  const [{ ctx }, text] = [event.detail, textOf(form)];
  if (!ctx.sent || !ctx.response.headers.has("Doorstep-Changed")) return;
  event.preventDefault();
  const { stored } = JSON.parse(ctx.text);
  Object.assign(text, { value: together(text.defaultValue, stored, text.value), defaultValue: stored });
  toast("This was changed in another tab or on another device. Both versions are here now: keep what you want, and save.");
  safely(keep)(form);
});

on("htmx:finally:request", FORMS, safely((form, { detail: { ctx } }) => {
  if (!ctx.sent || ctx.text === undefined || ctx.response.status >= 400) return;
  if (ctx.hx.redirect?.startsWith("/sign-in")) return keep(form, { isInterrupted: true });
  const text = textOf(form);
  if (text && form.matches("[data-saves-in-place]")) Object.assign(text, { value: text.value, defaultValue: ctx.request.body.get(text.name) });
  if (isAt(form, ctx.sent) || ctx.hx.redirect) localStorage.removeItem(keyOf(form));
  else keep(form);
}));

// A text that saves itself when the cursor leaves it does so too when the page is left.
addEventListener("pagehide", () => {
  for (const form of document.querySelectorAll("[data-saves-in-place][hx-trigger*=change]")) {
    if (textOf(form).value === textOf(form).defaultValue) continue;
    fetch(form.action, { method: "POST", body: bodyOf(form), headers: { "HX-Request": "true" }, keepalive: true }).catch(() => {});
  }
});

on("htmx:before:request", 'form:is([action="/sign-out"], [action="/account/delete"])', safely(() => forget(() => true)));

safely(() => {
  if (!user) return;
  forget((key) => !key.startsWith(`${PREFIX}${user} `));
  document.querySelectorAll(FORMS).forEach(restore);
})();
