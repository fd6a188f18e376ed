// Sorts the table of schemes, and plots their speed against their size.
import { axis, colour, draw, element, plain } from "./charts.js";

const MARKS = {
  simulated: ["circle-open", "simulated"],
  measured: ["circle", "measured"],
  published: ["diamond", "muted"],
};

const body = document.querySelector("#candidates tbody");
const heads = [...document.querySelectorAll("#candidates th")];
const order = document.querySelector("#candidates select"); // a phone shows no heads
const tradeoff = document.getElementById("tradeoff"); // left out if no row has a total
const size = tradeoff?.querySelector("select");

// An empty cell goes last either way: a figure that is missing is not a small one.
function sortBy(index, sign = heads[index].ariaSort === "ascending" ? -1 : 1) {
  const head = heads[index];
  const text = (row) => row.cells[index].textContent.trim();
  const number = (row) => Number(text(row).replaceAll(",", ""));
  const compare = (a, b) =>
    head.matches(".n") ? number(a) - number(b) : text(a).localeCompare(text(b), "en", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * compare(a, b)));
  for (const each of heads) each.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  order.selectedIndex = index;
  remember({ column: index, sign });
}

// Kept with this entry of the browser's history, so that Back brings the same order and plot.
const remember = (choice) => history.replaceState({ ...history.state, ...choice }, "");

function plot() {
  remember({ size: size.value });
  const points = JSON.parse(tradeoff.dataset.points);
  const traces = [...new Set(points.map((point) => point.kind))].map((kind) => {
    const shown = points.filter((point) => point.kind === kind && point[size.value]);
    const [symbol, tone] = MARKS[kind] ?? ["x", "muted"];
    return {
      name: kind,
      x: shown.map((point) => point[size.value]),
      y: shown.map((point) => point.cycles),
      text: shown.map((point) => plain(point.name)),
      hovertemplate: `<b>%{text}</b> (${kind})<br>%{y:,.0f} cycles, %{x:,} bytes<extra></extra>`,
      mode: "markers",
      marker: { symbol, size: 10, color: colour(tone), line: { width: 2, color: colour(tone) } },
    };
  });
  return draw(tradeoff.querySelector(".chart"), traces, {
    xaxis: axis(`${size.value}, bytes`, { rangemode: "tozero" }),
    yaxis: axis("total cycles", { type: "log", dtick: "D2", tickformat: ",d", minorloglabels: "complete" }),
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  });
}

heads.forEach((head, index) => {
  const name = head.textContent.trim();
  order.append(element("option", `by ${name}`));
  head.replaceChildren(element("button", name, "quiet"));
  head.addEventListener("click", () => sortBy(index));
});
order.addEventListener("change", () => sortBy(order.selectedIndex));
const before = history.state ?? {};
if (heads[before.column]) sortBy(before.column, before.sign);
if (tradeoff) {
  size.value = before.size ?? size.value;
  size.addEventListener("change", plot);
  addEventListener("themechange", plot);
  await plot();
}
