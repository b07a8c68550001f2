// The page as it is drawn now, less whatever a person may have typed into it.
const MOST_LINKS = 3000;
const LONGEST_LINK = 4000;
const TYPED_IN = "textarea, output, [contenteditable]:not([contenteditable=false]), [role=textbox]";
const LABELLED_BY_VALUE = ["button", "submit", "reset"];

export function snapshot(leftovers) {
  // In a document with no window, the copy loads no image and runs none of the site's code.
  const copy = document.implementation.createHTMLDocument("").importNode(document.documentElement, true);
  const [originals, copies] = [document.documentElement, copy].map((root) => root.querySelectorAll("script, meta, link"));
  originals.forEach((element, index) => leftovers.has(element) && copies[index].remove());
  for (const element of copy.querySelectorAll("meta[name*=csrf i], meta[name*=token i]")) element.remove();
  for (const element of copy.querySelectorAll(TYPED_IN)) element.replaceChildren();
  for (const control of copy.querySelectorAll("input, option")) {
    if (!LABELLED_BY_VALUE.includes(control.type)) for (const name of ["value", "checked", "selected"]) control.removeAttribute(name);
  }
  return `<!doctype html>${copy.outerHTML}`.toWellFormed().replaceAll("\0", "");
}

export function pageLinks() {
  const links = [...document.links].map((link) => link.href).filter((link) => link.startsWith("http") && link.length <= LONGEST_LINK);
  return [...new Set(links)].slice(0, MOST_LINKS);
}
