// Sorts a table by its cells' data-value. Unknown values stay at the foot.
import { on } from "./dom.js";

on("click", "[data-sortable] th button", (button) => {
  const heading = button.parentElement;
  const body = heading.closest("table").tBodies[0];
  const isNumber = heading.classList.contains("number");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";

  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const compare = (a, b) => (isNumber ? value(a) - value(b) : value(a).localeCompare(value(b)));
  const rows = [...body.rows];
  const known = rows.filter(value).sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  body.append(...known, ...rows.filter((row) => !value(row)));
});
