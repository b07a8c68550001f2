// The charts and the small maps of the market's page, a home's and that of commutes.
import L from "leaflet";
import { showChart } from "./charts.js";
import { choosePlace } from "./commutes.js";
import { element } from "./dom.js";
import { createMap, pin, touches } from "./map.js";

const DOUBT = { street: [200, 15], neighbourhood: [900, 13], city: [5000, 10] }; // metres, and the zoom that shows them
// The page scrolls past these maps, by wheel or by finger.
const EMBEDDED = { scrollWheelZoom: false, dragging: !L.Browser.mobile };

function showSpot(container) {
  const [latitude, longitude, precision] = JSON.parse(container.dataset.spot);
  const [radius, zoom] = DOUBT[precision] ?? [0, 14];
  const map = createMap(container, EMBEDDED).setView([latitude, longitude], zoom);
  if (radius) L.circle([latitude, longitude], { radius, className: "outline vague", interactive: false }).addTo(map);
  else pin([latitude, longitude], element("span", "pin spot"), { interactive: false, keyboard: false }).addTo(map);
}

function showAreas(container) {
  const areas = JSON.parse(container.dataset.areas);
  const values = areas.map(({ value }) => value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const map = createMap(container, EMBEDDED).fitBounds(areas.map(({ centre }) => centre), { padding: [34, 30], maxZoom: 14 });
  const shapes = areas.map(({ key, name, centre, value, label }) => {
    const shape = element("span", "pin area", element("small", "", name), label);
    shape.style.setProperty("--rank", (value - least) / (most - least || 1));
    const open = () => location.assign(`${container.dataset.link}&${new URLSearchParams({ place: key })}`);
    pin(centre, shape, { title: `${name}: ${label}` })
      .on("click", open)
      .on("keydown", ({ originalEvent }) => originalEvent.key === "Enter" && open())
      .addTo(map);
    return shape;
  });
  map.on("zoomend", () => declutter(shapes));
  declutter(shapes);
}

function showChooser(container) {
  const [south, north, west, east] = JSON.parse(container.dataset.extent) ?? [-40, 65, -120, 140];
  const map = createMap(container, { scrollWheelZoom: false }).fitBounds([[south, west], [north, east]], { maxZoom: 14 });
  choosePlace(map, container.closest("form").elements[container.dataset.choose]);
}

// Where pins collide, they lose their names, and if need be shrink to a dot.
function declutter(shapes) {
  const collides = (shape, others) =>
    others.some((other) => other !== shape && touches(shape.getBoundingClientRect(), other.getBoundingClientRect(), 0));
  shapes.forEach((shape) => shape.classList.remove("terse", "dot"));
  shapes.filter((shape) => collides(shape, shapes)).forEach((shape) => shape.classList.add("terse"));
  shapes.forEach((shape, index) => shape.classList.toggle("dot", collides(shape, shapes.slice(0, index))));
}

await document.fonts.ready;
document.querySelectorAll("[data-chart]").forEach(showChart);
document.querySelectorAll("[data-spot]").forEach(showSpot);
document.querySelectorAll("[data-choose]").forEach(showChooser);
document.querySelectorAll("[data-areas]").forEach(showAreas);
