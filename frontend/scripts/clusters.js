// The homes on a map, as the server clusters them: pins, or a wash that shows their density.
import L from "leaflet";
import { element } from "./dom.js";
import { boxOf, fetched, latestOnly, pin } from "./map.js";
import { toast } from "./messages.js";

const PIN_CELL = 70; // pixels
const HEAT_CELL = 22;
const CROWDED = 44; // pins that are nearer than this become one
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const boundsOf = ({ south, north, west, east }) => L.latLngBounds([south, west], [north, east]);

export function clusterLayer(map, query) {
  const [layer, load] = [L.layerGroup().addTo(map), latestOnly()];
  map.createPane("heat").style.zIndex = 380;
  const heat = L.svg({ pane: "heat" });

  async function open(cluster) {
    const bounds = boundsOf(cluster.box);
    const isOneSpot = bounds.getNorthEast().distanceTo(bounds.getSouthWest()) < 15;
    if (!isOneSpot && map.getZoom() < map.getMaxZoom()) {
      map.setView(bounds.getCenter(), Math.max(map.getBoundsZoom(bounds, false, [140, 140]), map.getZoom() + 1));
      return;
    }
    const address = `/map/homes?${query()}&${new URLSearchParams(cluster.box)}`;
    const homes = await fetched(address).then((response) => response.text()).catch(() => null);
    if (!homes) return toast("These homes did not load. Press the pin to try again.");
    const options = { closeButton: false, minWidth: 270, maxWidth: 270, offset: [0, -6], autoPanPaddingTopLeft: [10, 60] };
    const popup = L.popup(options).setLatLng([cluster.latitude, cluster.longitude]).setContent(homes);
    popup.openOn(map).getElement().querySelector("a")?.focus({ preventScroll: true });
  }

  function drawPin(cluster) {
    const { homes, possible, price, approximate } = cluster;
    const shape = element("span", price ? "pin" : "pin many", price ?? compact.format(homes));
    shape.classList.toggle("approximate", approximate);
    shape.classList.toggle("possible", possible === homes);
    shape.style.setProperty("--size", `${Math.min(22 + 3 * Math.log2(homes), 46)}px`);
    const doubt = possible === homes ? ", only possible" : possible ? `, ${possible} of them only possible` : "";
    const title = `${homes === 1 ? "One home" : `${homes} homes`}${doubt}${approximate ? ", approximate location" : ""}`;
    pin([cluster.latitude, cluster.longitude], shape, { title })
      .on("click", () => open(cluster))
      .on("keydown", ({ originalEvent }) => originalEvent.key === "Enter" && open(cluster))
      .addTo(layer);
  }

  function drawHeat(clusters) {
    const most = Math.max(...clusters.map(({ homes }) => homes));
    for (const { latitude, longitude, homes } of clusters) {
      const style = { renderer: heat, className: "heat", interactive: false, fillOpacity: 0.08 + (0.5 * homes) / most };
      L.circleMarker([latitude, longitude], { radius: HEAT_CELL, ...style }).addTo(layer);
    }
  }

  return async function refresh(asDensity) {
    const size = map.getSize();
    if (!size.x) return;
    const across = Math.max(1, Math.min(64, Math.round(Math.min(size.x, size.y) / (asDensity ? HEAT_CELL : PIN_CELL / 2))));
    const address = `/map/clusters?${query()}&${new URLSearchParams({ ...boxOf(map.getBounds()), across })}`;
    const clusters = await load(address).finally(() => layer.clearLayers()); // old pins would pass for the new ones
    if (asDensity) drawHeat(clusters);
    else uncrowded(map, clusters).forEach(drawPin);
    map.fire("pinsdrawn");
  };
}

// The server's cells are a grid, so two clusters on either side of a line can land on each other.
function uncrowded(map, clusters) {
  const kept = [];
  for (const cluster of clusters.toSorted((a, b) => b.homes - a.homes)) {
    const point = map.project([cluster.latitude, cluster.longitude]);
    const near = kept.find((other) => other.point.distanceTo(point) < CROWDED);
    if (!near) {
      kept.push({ ...cluster, point });
      continue;
    }
    near.box = boxOf(boundsOf(near.box).extend(boundsOf(cluster.box)));
    near.approximate &&= cluster.approximate;
    near.homes += cluster.homes;
    near.possible += cluster.possible;
    near.price = null;
  }
  return kept;
}
