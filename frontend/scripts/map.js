// A map with the operator's tiles. Where they don't load, it shows the names of places instead.
import L from "leaflet";
import "leaflet/dist/leaflet.css";
import { element } from "./dom.js";

const clamp = (value, most) => Math.max(-most, Math.min(most, value));

export function createMap(container, options = {}) {
  const map = L.map(container, { zoomControl: false, minZoom: 2, maxZoom: 18, zoomSnap: 0.25, worldCopyJump: true, ...options });
  map.attributionControl.setPrefix(false);
  L.control.zoom({ position: "bottomright" }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
  const names = placeNames(map);
  const { tiles, credit } = container.dataset;
  if (!tiles) {
    names.addTo(map);
    return map;
  }
  const attribution = element("span", "", credit).outerHTML;
  L.tileLayer(tiles, { attribution, maxZoom: 18 })
    .on("tileerror", () => names.addTo(map))
    .on("tileload", () => names.remove())
    .addTo(map);
  return map;
}

export function boxOf(bounds) {
  return {
    south: clamp(bounds.getSouth(), 90),
    north: clamp(bounds.getNorth(), 90),
    west: clamp(bounds.getWest(), 180),
    east: clamp(bounds.getEast(), 180),
  };
}

export function pin(point, content, options = {}) {
  return L.marker(point, { icon: L.divIcon({ html: content, className: "", iconSize: [0, 0] }), riseOnHover: true, ...options });
}

export async function fetched(address) {
  const response = await fetch(address);
  if (!response.ok || response.redirected) throw new Error(`${address} was not answered.`); // redirected: to sign in
  return response;
}

// Returns a function that fetches JSON. A call that a later one has overtaken never settles.
export function latestOnly() {
  let latest;
  return (address) => {
    const mine = (latest = fetched(address).then((response) => response.json()));
    return new Promise((settle) => Promise.allSettled([mine]).then(() => mine === latest && settle(mine)));
  };
}

function placeNames(map) {
  const [layer, load] = [L.layerGroup(), latestOnly()];
  map.createPane("names").style.zIndex = 350;
  let places = [];

  function draw() {
    layer.clearLayers();
    const pins = [...map.getContainer().querySelectorAll(".pin")];
    const taken = pins.map((shown) => shown.getBoundingClientRect());
    const named = new Set(pins.map((shown) => shown.querySelector("small")?.textContent));
    for (const { name, level, centre } of places.filter(({ name }) => !named.has(name))) {
      const label = element("span", `place-label ${level}`, name);
      const marker = pin(centre, label, { pane: "names", interactive: false, keyboard: false }).addTo(layer);
      // On its spot if that is free, else just under or over whatever is there.
      const fits = [0, 30, -30].some((shift) => {
        label.style.marginTop = `${shift}px`;
        return !taken.some((other) => touches(label.getBoundingClientRect(), other));
      });
      if (fits) taken.push(label.getBoundingClientRect());
      else layer.removeLayer(marker);
    }
  }

  async function refresh() {
    places = await load(`/map/places?${new URLSearchParams(boxOf(map.getBounds()))}`).catch(() => places);
    if (map.hasLayer(layer)) draw();
  }

  layer.on("add", () => map.on({ moveend: refresh, pinsdrawn: draw }) && refresh());
  layer.on("remove", () => map.off({ moveend: refresh, pinsdrawn: draw }));
  return layer;
}

export function touches(a, b, gap = 4) {
  return a.left < b.right + gap && b.left < a.right + gap && a.top < b.bottom + gap && b.top < a.bottom + gap;
}
