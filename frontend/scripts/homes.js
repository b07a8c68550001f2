// The homes page: it keeps the map in step with the list.
import L from "leaflet";
import { remember, remembered } from "./address.js";
import { clusterLayer } from "./clusters.js";
import { commuteLayer } from "./commutes.js";
import { element, on } from "./dom.js";
import { shapesOf, startDrawing, writePolygon } from "./drawing.js";
import { onResults, query, results, setArea } from "./filters.js";
import { boxOf, createMap, pin } from "./map.js";
import { returnToPlace } from "./scrolling.js";

const explorer = document.querySelector(".explorer");
const [searchHere, hint, failure, density] = [".map-search", ".map-hint", ".map-failure", "[data-density]"].map((name) => explorer.querySelector(name));
explorer.dataset.view = remembered().view ?? "list";
density.ariaPressed = remembered().density ?? "false";

const map = createMap(document.getElementById("homes-map"));
const refreshClusters = clusterLayer(map, query);
const showCommutes = commuteLayer(map);
const shapes = L.featureGroup().addTo(map);
const pointer = pin([0, 0], element("span", "pointer"), { interactive: false, keyboard: false, zIndexOffset: 1000 });
let stopDrawing = () => {};
let isPlaced = false; // by the user, whose view of the map is then left alone
let isFitting = false;

async function redraw() {
  const drawn = await Promise.allSettled([refreshClusters(density.ariaPressed === "true"), showCommutes(query())]);
  failure.hidden = drawn.every(({ status }) => status === "fulfilled");
}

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
  if (isPlaced) remember({}, `#${[map.getZoom(), lat.toFixed(5), lng.toFixed(5)].join("/")}`);
}

function showResults() {
  shapes.clearLayers();
  shapesOf(new URLSearchParams(query())).forEach((shape) => shapes.addLayer(shape));
  map.closePopup();
  pointer.remove();
  searchHere.hidden = true;
  redraw();
}

function chooseArea(...area) {
  chooseTool(null);
  isPlaced = true;
  rememberView();
  setArea(...area);
}

function chooseTool(kind) {
  stopDrawing();
  for (const button of explorer.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === kind;
  stopDrawing = kind ? startDrawing(map, kind, hint, (value) => chooseArea(kind, value)) : () => {};
  searchHere.hidden = true;
}

const [zoom, ...centre] = location.hash.slice(1).split("/").map(Number);
isPlaced = centre.length === 2 && [zoom, ...centre].every(Number.isFinite);
if (isPlaced) map.setView(centre, zoom);
else fit();
showResults();
returnToPlace();

map.on("dragend zoomend", () => {
  if (isFitting) return;
  isPlaced = true;
  searchHere.hidden = !hint.hidden;
});
map.on("moveend", () => {
  rememberView();
  redraw();
});

onResults((earlier) => {
  const places = (text) => new URLSearchParams(text).getAll("places").join();
  if (places(earlier) !== places(query())) isPlaced = false;
  if (!isPlaced && results().dataset.extent !== "null") fit();
  rememberView();
  showResults();
});

on("click", "[data-tool]", (button) => chooseTool(button.ariaPressed === "true" ? null : button.dataset.tool));
document.addEventListener("keydown", ({ key }) => key === "Escape" && chooseTool(null));
on("click", "[data-density]", () => {
  density.ariaPressed = density.ariaPressed !== "true";
  remember({ density: density.ariaPressed });
  redraw();
});
// Turning a tablet can show a map that had no size to be fitted in.
map.on("resize", ({ oldSize }) => !oldSize.x && !isPlaced && !isFitting && fit());
on("click", ".map-failure button", redraw);
on("click", ".map-search", () => {
  const { south, north, west, east } = boxOf(map.getBounds());
  const corners = [[south, west], [north, west], [north, east], [south, east]].map((corner) => L.latLng(corner));
  chooseArea("polygon", writePolygon(corners), ["near", "polygon"]);
});
on("click", ".view-switch", () => {
  explorer.dataset.view = explorer.dataset.view === "map" ? "list" : "map";
  remember({ view: explorer.dataset.view });
  if (isPlaced) map.invalidateSize();
  else fit();
  redraw();
  returnToPlace();
});
for (const type of ["mouseover", "focusin"]) {
  on(type, ".explorer", (_, { target }) => {
    const point = target.closest("[data-point]")?.dataset.point.split(",");
    if (point) pointer.setLatLng(point.map(Number)).addTo(map);
    else pointer.remove();
  });
}
