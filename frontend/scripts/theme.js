// The choice is kept in a cookie, so that the server draws the next page in it from the start.
import { on } from "./dom.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const announce = () => document.dispatchEvent(new Event("themechange"));

on("click", "[data-switch-theme]", () => {
  const system = prefersDark.matches ? "dark" : "light";
  const wanted = (root.dataset.theme === "system" ? system : root.dataset.theme) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "system" : wanted;
  document.cookie = `doorstep_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  announce();
});
prefersDark.addEventListener("change", announce);
