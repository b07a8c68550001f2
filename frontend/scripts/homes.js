// The homes page: it keeps the map, the filters and the URL in step.
import L from "leaflet";
import { clusterLayer } from "./clusters.js";
import { commuteLayer } from "./commutes.js";
import { element, on } from "./dom.js";
import { shapesOf, startDrawing, writePolygon } from "./drawing.js";
import { boxOf, createMap, pin } from "./map.js";

const form = document.getElementById("filters");
const explorer = document.querySelector(".explorer");
const [searchHere, hint, density] = [".map-search", ".map-hint", "[data-density]"].map((name) => explorer.querySelector(name));
const results = () => document.getElementById("results");
const query = () => results().dataset.query;

const map = createMap(document.getElementById("homes-map"));
const refreshClusters = clusterLayer(map, query);
const showCommutes = commuteLayer(map);
const shapes = L.featureGroup().addTo(map);
const pointer = pin([0, 0], element("span", "pointer"), { interactive: false, keyboard: false, zIndexOffset: 1000 });
let stopDrawing = () => {};
let isPlaced = false; // by the user, whose view of the map is then left alone
let isFitting = false;
let shown = query();

const redraw = () => refreshClusters(density.ariaPressed === "true");

function fit() {
  const extent = JSON.parse(results().dataset.extent);
  const [south, north, west, east] = extent ?? [-40, 65, -120, 140];
  isFitting = true;
  map.invalidateSize();
  if (map.getSize().x) map.fitBounds([[south, west], [north, east]], { padding: [40, 60], maxZoom: 15, animate: false });
  else map.setView([0, 0], 2);
  isFitting = false;
}

function rememberView() {
  const { lat, lng } = map.getCenter();
  if (isPlaced) history.replaceState(history.state, "", `#${[map.getZoom(), lat.toFixed(5), lng.toFixed(5)].join("/")}`);
}

function showResults() {
  document.getElementById("show-results").textContent = `Show ${results().dataset.total}`;
  // On a phone the sheet covers the list, so it repeats the list's chips.
  const chips = [...results().querySelectorAll(".chip")].map((chip) => chip.cloneNode(true));
  document.getElementById("chosen").replaceChildren(...chips);
  shapes.clearLayers();
  shapesOf(new URLSearchParams(query())).forEach((shape) => shapes.addLayer(shape));
  showCommutes(query());
  pointer.remove();
  searchHere.hidden = true;
  redraw();
}

function setArea(name, value) {
  chooseTool(null);
  results().querySelectorAll("[name=near], [name=polygon]").forEach((input) => input.remove());
  const input = Object.assign(document.createElement("input"), { type: "hidden", name, value });
  input.setAttribute("form", form.id);
  results().append(input);
  isPlaced = true;
  form.requestSubmit();
}

function chooseTool(kind) {
  stopDrawing();
  for (const button of explorer.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === kind;
  stopDrawing = kind ? startDrawing(map, kind, hint, (value) => setArea(kind, value)) : () => {};
  searchHere.hidden = true;
}

const [zoom, ...centre] = location.hash.slice(1).split("/").map(Number);
isPlaced = centre.length === 2 && [zoom, ...centre].every(Number.isFinite);
if (isPlaced) map.setView(centre, zoom);
else fit();
showResults();

map.on("dragend zoomend", () => {
  if (isFitting) return;
  isPlaced = true;
  searchHere.hidden = !hint.hidden;
});
map.on("moveend", () => {
  rememberView();
  redraw();
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement !== form || ctx.status !== "swapped" || ctx.response.status >= 400) return;
  // What was sent through these is now a chip.
  const sent = new URL(ctx.request.action, location).searchParams;
  for (const input of form.querySelectorAll("[data-adds]")) {
    if (sent.getAll(input.name).includes(input.value)) input.value = "";
  }
  // So is an unwanted word from the search box.
  if (form.elements.q.value === sent.get("q")) form.elements.q.value = new URLSearchParams(query()).get("q") ?? "";
  const places = (text) => new URLSearchParams(text).getAll("places").join();
  if (places(shown) !== places(query())) isPlaced = false;
  if (!isPlaced && results().dataset.extent !== "null") fit();
  shown = query();
  rememberView();
  showResults();
});

on("click", "[data-tool]", (button) => chooseTool(button.ariaPressed === "true" ? null : button.dataset.tool));
document.addEventListener("keydown", ({ key }) => key === "Escape" && chooseTool(null));
on("click", "[data-density]", () => {
  density.ariaPressed = density.ariaPressed !== "true";
  redraw();
});
on("click", ".map-search", () => {
  const { south, north, west, east } = boxOf(map.getBounds());
  setArea("polygon", writePolygon([[south, west], [north, west], [north, east], [south, east]].map((corner) => L.latLng(corner))));
});
on("click", ".view-switch", () => {
  explorer.dataset.view = explorer.dataset.view === "map" ? "list" : "map";
  if (isPlaced) map.invalidateSize();
  else fit();
});
for (const type of ["mouseover", "focusin"]) {
  on(type, ".explorer", (_, { target }) => {
    const point = target.closest("[data-point]")?.dataset.point.split(",");
    if (point) pointer.setLatLng(point.map(Number)).addTo(map);
    else pointer.remove();
  });
}
