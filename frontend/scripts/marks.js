// A favourite or a hiding is made even if its page is left at once, and the next page shows it.
import { on, safely } from "./dom.js";

const KEY = "unanswered marks";
const FRESH_MS = 30_000; // an older one could undo what was done in another tab since
let isLeaving = false;

const unanswered = () => JSON.parse(sessionStorage.getItem(KEY)) ?? {};
const note = (form, mark) => sessionStorage.setItem(KEY, JSON.stringify({ ...unanswered(), [form.querySelector("button").id]: mark }));

on("htmx:before:request", "form.mark", safely((form, { detail: { ctx } }) => {
  ctx.request.keepalive = true;
  note(form, { action: form.action, fields: [...new FormData(form)], at: Date.now() });
}));
// Once the next page has been asked for, an answer comes too late for it.
addEventListener("beforeunload", () => void (isLeaving = true));
on("htmx:after:request", "form.mark", safely((form) => isLeaving || note(form, undefined)));

// Only a request of its own tells this page when a mark is stored. Sending one twice changes nothing.
safely(() => {
  const marks = Object.values(unanswered()).filter(({ at }) => Date.now() - at < FRESH_MS);
  if (!marks.length || !document.querySelector(".explorer, form.mark")) return;
  sessionStorage.removeItem(KEY);
  const send = ({ action, fields }) => fetch(action, { method: "POST", body: new URLSearchParams(fields), headers: { "HX-Request": "true" } });
  Promise.allSettled(marks.map(send)).then((sent) => !isLeaving && sent.some(({ value }) => value?.ok) && location.reload());
})();
