// Sorts the table of schemes, and plots their speed against their size.
import { axis, colour, draw, element, plain } from "./charts.js";
import { placeLabels } from "./labels.js";

const MARKS = {
  simulated: ["circle-open", "simulated"],
  measured: ["circle", "measured"],
  published: ["diamond", "muted"],
};
const LINEAR_SPREAD = 20; // past this ratio of slowest to fastest, the axis of time is logarithmic

const body = document.querySelector("#candidates tbody");
const heads = [...document.querySelectorAll("#candidates th")];
const order = document.querySelector("#candidates select"); // a phone shows no heads
const tradeoff = document.getElementById("tradeoff"); // left out if no row has a time and a size
const [time, size] = tradeoff?.querySelectorAll("select") ?? [];

// An empty cell goes last either way: a figure that is missing is not a small one.
function sortBy(index, sign = heads[index].ariaSort === "ascending" ? -1 : 1) {
  const head = heads[index];
  const text = (row) => (row.cells[index].querySelector(".number") ?? row.cells[index]).textContent.trim();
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

// Both have a margin, for the labels. A linear one always has ticks, however close the points.
function axes(xs, ys, unit) {
  const [least, most] = [Math.min(...ys), Math.max(...ys)];
  const scale =
    most > LINEAR_SPREAD * least
      ? { type: "log", range: [least / 1.5, most * 1.5].map(Math.log10), dtick: "D2", minorloglabels: "complete" }
      : { type: "linear", range: [0, 1.1 * most] };
  const across = `${size.value}, ${size.value === "area" ? "gate equivalents" : "bytes"}`;
  return {
    xaxis: axis(across, { range: [0, 1.1 * Math.max(...xs)], fixedrange: true }),
    yaxis: axis(`${time.value}, ${unit}`, { ...scale, tickformat: unit === "ms" ? ",~r" : "~s", fixedrange: true }),
  };
}

function labels(chart, points, { xaxis, yaxis }) {
  const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${chart.layout.font.size}px ${chart.layout.font.family}`;
  const onAxis = (y) => (yaxis.type === "log" ? Math.log10(y) : y);
  const share = (value, [low, high]) => (value - low) / (high - low);
  const inPixels = points.map(({ x, y, name }) => ({
    x: area.width * share(x, xaxis.range),
    y: area.height * (1 - share(onAxis(y), yaxis.range)),
    width: ruler.measureText(name).width + 4,
  }));
  return placeLabels(inPixels, area).flatMap((place, index) => {
    if (!place) return [];
    const { x, y, name } = points[index];
    const leader = { arrowhead: 0, arrowwidth: 0.7, standoff: 6, arrowcolor: colour("muted") };
    return { x, y: onAxis(y), text: plain(name), font: { color: colour("text") }, borderpad: 0, ...place, ...leader };
  });
}

async function plot() {
  remember({ time: time.value, size: size.value });
  const { points, unit, rows } = JSON.parse(tradeoff.dataset.plot);
  const shown = points
    .map((point) => ({ ...point, x: point.sizes[size.value], y: point.times[time.value] }))
    .filter(({ x, y }) => x && y);
  const groups = Map.groupBy(shown, ({ kind, caveat }) => (caveat ? `${kind}, ${caveat}` : kind));
  const traces = [...groups].map(([name, own]) => {
    const [{ kind, caveat }] = own;
    const [shape, usual] = MARKS[kind] ?? ["square", "muted"];
    const symbol = caveat === "failed" ? "x-thin" : shape;
    const tone = colour(caveat === "failed" ? "bad" : caveat ? "warn" : usual);
    return {
      name,
      x: own.map((point) => point.x),
      y: own.map((point) => point.y),
      text: own.map((point) => plain(point.name)),
      hovertemplate: `<b>%{text}</b> (${name})<br>%{y:,.${unit === "ms" ? 2 : 0}f} ${unit}, ${size.value} %{x:,}<extra></extra>`,
      mode: "markers",
      marker: { symbol, size: 10, color: tone, line: { width: 2, color: tone } },
    };
  });
  const chart = tradeoff.querySelector(".chart");
  const frame = axes(shown.map((point) => point.x), shown.map((point) => point.y), unit);
  const legend = { orientation: "h", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false };
  await draw(chart, traces, { ...frame, width: chart.clientWidth, showlegend: true, legend });
  const annotations = labels(chart, shown, frame);
  await Plotly.relayout(chart, { annotations });
  const [unplotted, unnamed] = [rows - shown.length, shown.length - annotations.length];
  tradeoff.querySelector("[role=status]").textContent =
    (unplotted ? `Left out for want of either figure: ${unplotted} of ${rows} rows. ` : "") +
    (unnamed ? `Labels with no room: ${unnamed}. Point at a mark, or pick a board.` : "");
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
  for (const [menu, chosen] of [[time, before.time], [size, before.size]]) {
    if ([...menu.options].some((option) => option.value === chosen)) menu.value = chosen;
    menu.addEventListener("change", plot);
  }
  addEventListener("themechange", plot);
  addEventListener("resize", plot);
  await plot();
}
