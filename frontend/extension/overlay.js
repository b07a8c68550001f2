// Everything that is drawn hangs from one closed shadow root, outside the site's own elements.
// The panel is a frame of the extension's origin, so the site's scripts can't even search its text.
import { element } from "../scripts/dom.js";
import { Marks } from "./marks.js";

const TOP = 2147483647;
const HOST = `all: initial; position: absolute; top: 0; left: 0; width: 0; height: 0; z-index: ${TOP}`;

export class Overlay {
  #host = document.createElement("div");
  #root = this.#host.attachShadow({ mode: "closed" });
  #marks = new Marks();
  #frame = null;
  #address = null;

  constructor() {
    this.#host.style.cssText = `${HOST};`.replaceAll(";", " !important;");
    const styles = Object.assign(document.createElement("link"), { rel: "stylesheet", href: chrome.runtime.getURL("marks.css") });
    this.#root.append(styles, this.#marks.layer);
  }

  get isShown() {
    return this.#host.isConnected;
  }

  show({ hasPanel, cards = [] }) {
    if (!hasPanel) return this.remove();
    const theme = isDark() ? "dark" : "light";
    this.#address = location.pathname;
    this.#marks.layer.style.colorScheme = theme;
    if (!this.#frame) {
      this.#frame = Object.assign(element("iframe", "panel"), { title: "Doorstep", src: chrome.runtime.getURL(`panel.html#${theme}`) });
      this.#frame.style.cssText = `position: fixed; visibility: hidden; color-scheme: ${theme}`;
      this.#root.append(this.#frame);
    }
    if (!this.isShown) document.documentElement.append(this.#host);
    this.#marks.set(cards);
  }

  resize({ width, height }) {
    if (this.#frame) Object.assign(this.#frame.style, { width: `${width}px`, height: `${height}px`, visibility: "visible" });
  }

  // One home's panel must never stand on another's page.
  pageChanged() {
    if (this.#address !== location.pathname) this.remove();
    else this.#marks.redraw();
  }

  remove() {
    this.#marks.set([]);
    this.#frame?.remove();
    this.#frame = null;
    this.#host.remove();
  }
}

// The site's own theme, whatever the system's.
function isDark() {
  const brightness = (colour) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    return alpha < 128 ? null : (0.3 * red + 0.6 * green + 0.1 * blue) / 255;
  };
  const [body, root] = [document.body, document.documentElement].map((one) => getComputedStyle(one));
  return (brightness(body.backgroundColor) ?? brightness(root.backgroundColor) ?? 1 - brightness(body.color)) < 0.4;
}
