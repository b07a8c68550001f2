// Circles and polygons: drawn by clicks or taps, and written as the filters `near` and `polygon`.
import L from "leaflet";

const STYLE = { className: "outline", interactive: false };
const HINTS = {
  near: ["Click the centre.", "Now click its edge."],
  polygon: ["Click each corner of the area.", "Click the first corner again to finish."],
};
const rounded = (degrees) => Number(degrees.toFixed(5));
const writePoint = (point) => `${rounded(point.lat)},${rounded(point.wrap().lng)}`;

export const writePolygon = (corners) => corners.map(writePoint).join("_");

export function shapesOf(query) {
  const [near, polygon] = [query.get("near")?.split(",").map(Number), query.get("polygon")?.split("_")];
  return [
    near && L.circle(near.slice(0, 2), { radius: near[2] * 1000, ...STYLE }),
    polygon && L.polygon(polygon.map((corner) => corner.split(",").map(Number)), STYLE),
  ].filter(Boolean);
}

// Calls `done` with the filter's value. Returns a function that stops the drawing.
export function startDrawing(map, kind, hint, done) {
  const [sketch, points] = [L.layerGroup().addTo(map), []];

  function show(pointer) {
    sketch.clearLayers();
    hint.textContent = HINTS[kind][points.length >= (kind === "near" ? 1 : 3) ? 1 : 0];
    if (!points.length) return;
    L.circleMarker(points[0], { radius: 7, ...STYLE }).addTo(sketch);
    if (kind === "near") L.circle(points[0], { radius: points[0].distanceTo(pointer), ...STYLE }).addTo(sketch);
    else L.polygon([...points, pointer], STYLE).addTo(sketch);
  }

  function click({ latlng, containerPoint }) {
    const hits = (point) => map.latLngToContainerPoint(point).distanceTo(containerPoint) < 16;
    if (kind === "near" && points.length && !hits(points[0])) {
      done(`${writePoint(points[0])},${Math.max(0.01, (points[0].distanceTo(latlng) / 1000).toFixed(2))}`);
    } else if (points.length >= 3 && (hits(points[0]) || hits(points.at(-1)))) {
      done(writePolygon(points));
    } else if (!points.some(hits)) {
      points.push(latlng);
      show(latlng);
    }
  }

  const listeners = { click, mousemove: ({ latlng }) => show(latlng) };
  const setDrawing = (isDrawing) => {
    hint.hidden = !isDrawing;
    map.getContainer().classList.toggle("drawing", isDrawing);
    map.doubleClickZoom[isDrawing ? "disable" : "enable"]();
    map[isDrawing ? "on" : "off"](listeners);
  };
  setDrawing(true);
  show();
  return () => {
    setDrawing(false);
    sketch.remove();
  };
}
