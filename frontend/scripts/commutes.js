// The areas within a search's commute limits, and choosing a place on a map.
import L from "leaflet";
import { element } from "./dom.js";
import { latestOnly, pin } from "./map.js";

const INERT = { interactive: false, keyboard: false };

// Returns a function that draws the areas of a list's query.
export function commuteLayer(map) {
  const [layer, load] = [L.layerGroup().addTo(map), latestOnly()];
  let drawn = "";
  return async (query) => {
    const limits = String(new URLSearchParams([...new URLSearchParams(query)].filter(([name]) => name === "max_commute")));
    if (limits === drawn) return;
    drawn = limits;
    layer.clearLayers();
    if (!limits) return;
    const areas = await load(`/map/commutes?${limits}`).catch((error) => {
      drawn = null; // so that it is asked for again
      throw error;
    });
    for (const area of limits === drawn ? areas : []) {
      const { name, place } = area.properties;
      L.geoJSON(area, { className: "outline reach", ...INERT }).addTo(layer);
      pin(place.toReversed(), element("span", "pin commute", name), { ...INERT, zIndexOffset: 500 }).addTo(layer);
    }
  };
}

// A press on the map writes its coordinates into the field.
export function choosePlace(map, field) {
  const marker = pin([0, 0], element("span", "pin spot"), INERT);
  map.on("click", ({ latlng }) => {
    marker.setLatLng(latlng).addTo(map);
    field.value = `${latlng.lat.toFixed(5)}, ${latlng.wrap().lng.toFixed(5)}`;
  });
  field.addEventListener("input", () => marker.remove());
}
