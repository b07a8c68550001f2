// Files that are dropped, and pages that the bookmarklet hands over.
import { on } from "./dom.js";
import { toast } from "./messages.js";

function choose(input, files) {
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

// Beside `Flat.html`, a browser saves its frames and scripts in `Flat_files`.
async function pagesIn(folder, suffixes) {
  const reader = folder.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise((done) => reader.readEntries(done))).length; ) entries.push(...batch);
  const pages = new Set(entries.filter((entry) => entry.isFile).map((entry) => entry.name.replace(/\.\w+$/, "")));
  const found = entries.map((entry) => {
    if (entry.name.startsWith(".")) return [];
    if (entry.isDirectory) return pages.has(entry.name.replace(/[_-][^_-]+$/, "")) ? [] : pagesIn(entry, suffixes);
    return suffixes.some((suffix) => entry.name.toLowerCase().endsWith(suffix)) ? new Promise((done) => entry.file(done)) : [];
  });
  return (await Promise.all(found)).flat();
}

on("dragover", ".drop", (_, event) => event.preventDefault());
on("drop", ".drop", async (zone, event) => {
  event.preventDefault();
  const input = zone.querySelector("input");
  const suffixes = input.dataset.folderSuffixes?.split(" ") ?? [];
  const dropped = [...event.dataTransfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? pagesIn(entry, suffixes) : (item.getAsFile() ?? []);
  });
  choose(input, (await Promise.all(dropped)).flat());
});

on("change", ".drop input", (input) => {
  const dates = input.form.elements.saved_at;
  if (dates) dates.value = [...input.files].map((file) => Math.floor(Math.max(file.lastModified, 0) / 1000)).join(" ");
});

// A year of wide files has more columns than the server takes fields, so a preview sends only what is said.
on("formdata", "form.import", (form, { formData }) => {
  for (const control of form.querySelectorAll(".columns [name]")) {
    const isAsRead = control.name.includes(".column.") && control.selectedOptions[0].defaultSelected;
    if (isAsRead || !control.value) formData.delete(control.name);
  }
});

on("click", "[data-bookmarklet]", (_, event) => {
  event.preventDefault();
  toast("Drag it to your bookmarks bar.");
});

const form = document.querySelector("[data-saving]");
if (form && opener) {
  addEventListener("message", function receive({ source, origin, data }) {
    // The browser vouches for the origin, so a site can offer only its own pages. And only one, or it could swap it.
    if (source !== opener || typeof data?.html !== "string" || !String(data.url).startsWith(`${origin}/`)) return;
    removeEventListener("message", receive);
    form.elements.url.value = data.url;
    choose(form.elements.file, [new File([data.html], "page.html")]);
    form.querySelector("[data-title]").textContent = String(data.title).slice(0, 200);
    form.querySelector("[data-site]").textContent = new URL(origin).host;
    form.hidden = false;
    document.querySelector("[data-no-page]").hidden = true;
  });
  opener.postMessage("ready", "*");
}
