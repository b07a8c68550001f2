// Draws the charts that web/pages/charts.py describes: lines, bands around a line, or steps.
import { Chart, Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip } from "chart.js";
import { element } from "./dom.js";

Chart.register(Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip);
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

const DAY = 86_400_000;

// A canvas can't read CSS variables, so an element resolves them.
function colour(name, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${red}, ${green}, ${blue}, ${opacity})`;
}

function dataset({ label, points }, index, { kind, lines }) {
  const own = colour(`series-${kind === "bands" ? 0 : index % 6}`);
  const data = points.map(([at, y]) => ({ x: Date.parse(at), y }));
  const isAlone = ({ dataIndex }) => data[dataIndex - 1]?.y == null && data[dataIndex + 1]?.y == null;
  const line = { label, data, borderColor: own, backgroundColor: own, pointBackgroundColor: own, borderWidth: 2, pointRadius: (point) => (isAlone(point) ? 3 : 0) };
  // Adverts often share a price, so the lines on top are dashed to let the others through.
  if (kind === "steps") return { ...line, stepped: true, borderDash: index ? [6, 4 * index + 2] : [], order: -index };
  line.cubicInterpolationMode = "monotone";
  if (kind === "lines") return lines.length > 1 ? line : { ...line, fill: "start", backgroundColor: colour("accent", 0.07) };
  // From the top: the bands' upper edges, the line itself, and their lower edges. A lone period has ticks for edges.
  const middle = (lines.length - 1) / 2;
  if (index === middle) return { ...line, borderWidth: 2.5, pointRadius: (point) => (isAlone(point) ? 4 : 0) };
  const isInner = Math.abs(index - middle) === 1;
  const ticks = { pointStyle: "line", pointRadius: (point) => (isAlone(point) ? 6 : 0), pointBorderWidth: 2, pointBorderColor: colour("accent", isInner ? 0.7 : 0.25) };
  return { ...line, ...ticks, borderWidth: 0, fill: index < middle && 2 * middle - index, backgroundColor: colour("accent", isInner ? 0.18 : 0.07) };
}

// Ticks on the first of a month, or on whole days for a short span.
function dateTicks({ min, max }) {
  const ticks = [];
  const months = Math.ceil((max - min) / DAY / 30 / 7);
  if (max - min < 75 * DAY) {
    const step = Math.max(1, Math.ceil((max - min) / DAY / 6)) * DAY;
    for (let value = Math.ceil(min / DAY) * DAY; value <= max; value += step) ticks.push({ value });
    return ticks;
  }
  const start = new Date(min);
  for (let month = start.getUTCMonth() + 1; ; month += months) {
    const value = Date.UTC(start.getUTCFullYear(), month);
    if (value > max) return ticks;
    ticks.push({ value });
  }
}

function draw(canvas, chart) {
  const datasets = chart.lines.map((line, index) => dataset(line, index, chart));
  const times = datasets.flatMap(({ data }) => data.map(({ x }) => x));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const margin = first === last ? DAY : chart.kind === "steps" ? 0 : (last - first) / 50;
  const date = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options }).format;
  const tickDate = date(last - first > 300 * DAY ? { month: "short", year: "numeric" } : { day: "numeric", month: "short" });
  const number = new Intl.NumberFormat(chart.style.locale, { ...chart.style.options, trailingZeroDisplay: "stripIfInteger" }).format;
  const ticks = { color: colour("muted"), font: { size: 11 }, padding: 8 };
  return new Chart(canvas, {
    type: "line",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: {
          type: "linear",
          min: first - margin,
          max: last + margin,
          grid: { display: false },
          border: { color: colour("line") },
          afterBuildTicks: (axis) => (axis.ticks = dateTicks(axis)),
          ticks: { ...ticks, maxRotation: 0, callback: (value) => tickDate(value) },
        },
        y: {
          beginAtZero: chart.fromZero,
          grace: "8%",
          grid: { color: colour("line"), drawTicks: false },
          border: { display: false },
          ticks: { ...ticks, maxTicksLimit: 6, callback: (value) => number(value) },
        },
      },
      plugins: {
        legend: {
          display: chart.kind !== "bands" && datasets.length > 1,
          position: "bottom",
          labels: {
            color: colour("muted"),
            filter: ({ datasetIndex }) => datasets[datasetIndex].data.length > 0,
            usePointStyle: true,
            boxHeight: 7,
            generateLabels: (drawn) => Chart.defaults.plugins.legend.labels.generateLabels(drawn).map((label) => ({ ...label, lineDash: [] })),
          },
        },
        tooltip: {
          backgroundColor: colour("ink"),
          titleColor: colour("page"),
          bodyColor: colour("page"),
          padding: 10,
          displayColors: false,
          filter: (item) => item.parsed.y !== null,
          callbacks: {
            title: ([item]) => item && date({ dateStyle: "medium" })(item.parsed.x),
            label: (item) => `${item.dataset.label}: ${number(item.parsed.y)}`,
          },
        },
      },
    },
  });
}

export function showChart(canvas) {
  const chart = JSON.parse(canvas.dataset.chart);
  if (!chart.lines.some(({ points }) => points.some(([, value]) => value !== null))) {
    canvas.replaceWith(element("p", "", "Too few homes to tell yet."));
    return;
  }
  let drawn = draw(canvas, chart);
  document.addEventListener("themechange", () => {
    drawn.destroy();
    drawn = draw(canvas, chart);
  });
}
