// One benchmark figure over time, with each change marked and listed by commit.
import { axis, colour, draw, element, figure, getJson, plain } from "./charts.js";

const MARKS = {
  rise: ["triangle-up", "bad"],
  fall: ["triangle-down", "good"],
  conditions: ["diamond", "muted"],
};

const section = document.getElementById("history");
const chart = section.querySelector(".chart");
const form = section.querySelector("form");
const notice = section.querySelector(".notice");
let points = [];
let latestRequest = 0;

const commitOf = (point) => (point.commit?.slice(0, 8) ?? "no commit") + (point.dirty ? " (modified)" : "");
const addressOf = (point) =>
  point.before ? `/compare?baseline=${point.before.run}&run=${point.run}` : `/runs/${point.run}`;

function trace(shown, style) {
  return {
    x: shown.map((point) => point?.started ?? null),
    y: shown.map((point) => point?.value ?? null),
    text: shown.map((point) => point && plain(commitOf(point))),
    customdata: shown.map((point) => point && addressOf(point)),
    hovertemplate: "<b>%{y:,.0f}</b><br>%{text}<br>%{x|%Y-%m-%d %H:%M}<extra></extra>",
    mode: "markers",
    ...style,
  };
}

function show() {
  const broken = points.flatMap((point) => (point.change === "conditions" ? [null, point] : [point]));
  const line = { shape: "hv", width: 2, color: colour("accent") };
  const marks = Object.entries(MARKS).map(([change, [symbol, name]]) =>
    trace(
      points.filter((point) => point.change === change),
      { marker: { symbol, size: 10, color: colour(name) } },
    ),
  );
  const ring = { symbol: "circle-open", size: 16, color: colour("text") };
  const thisRun = points.filter((point) => point.run === section.dataset.run);
  const unit = { cycles: section.dataset.unit, area: "gate equivalents" }[form.metric.value] ?? "bytes";
  const values = points.map((point) => point.value);
  const flat = new Set(values).size === 1;
  return draw(
    chart,
    [
      trace(broken, { mode: points.length > 60 ? "lines" : "lines+markers", line }),
      ...marks,
      trace(thisRun, { marker: ring }),
    ],
    {
      xaxis: axis("", { type: "date", showgrid: false, ...(points.length === 1 && aroundTheOnlyRun()) }),
      yaxis: axis(unit, { fixedrange: true, tickformat: ",d", ...(flat && { range: [0, values[0] * 1.5] }) }),
    },
  );
}

function aroundTheOnlyRun() {
  const [moment, day] = [Date.parse(points[0].started), 86_400_000];
  return { range: [moment - 3 * day, moment + 3 * day] };
}

// Any commit between two runs may be the cause, so a row names the range.
function changeRow(point) {
  const step = point.value - point.before.value;
  const commit = Object.assign(element("a", `${commitOf(point.before)} → ${commitOf(point)}`), { href: addressOf(point) });
  const change =
    point.change === "conditions"
      ? element("td", "other conditions", "n muted")
      : element("td", `${step > 0 ? "+" : "−"}${figure(Math.abs(step), 2)}`, `n ${MARKS[point.change][1]}`);
  const row = element("tr", "");
  row.append(element("td", point.started.slice(0, 10), "tight muted wide-only"), element("td", "", "title"));
  row.lastChild.append(commit, element("span", ` up to “${point.title}”`, "muted"));
  row.append(element("td", figure(point.value), "n wide-only"), change);
  return row;
}

async function load() {
  const request = ++latestRequest;
  const page = await getJson(section.dataset.source, new FormData(form)).catch((error) => ({ items: [], error }));
  if (request !== latestRequest) return;
  notice.textContent = page.error ? `The history could not be loaded: ${page.error.message}.` : "Nothing is recorded of this figure.";
  chart.hidden = !page.items.length;
  notice.hidden = !chart.hidden;
  points = page.items.toReversed();
  const byRun = new Map(points.map((point) => [point.run, point]));
  points.forEach((point, index) => (point.before = point.change ? byRun.get(point.since) : points[index - 1]));
  const rows = element("tbody", "");
  rows.append(...page.items.filter((point) => point.change && point.before).map(changeRow));
  section.querySelector(".changes").replaceChildren(rows);
  await show();
}

// The choice is kept in the address, so that Back and a shared link bring the same chart.
const address = new URL(location);
for (const select of form.elements) {
  const asked = address.searchParams.get(select.name);
  if ([...select.options].some((option) => option.value === asked)) select.value = asked;
}
form.addEventListener("change", ({ target }) => {
  address.searchParams.set(target.name, target.value);
  history.replaceState(null, "", address);
  load();
});
addEventListener("themechange", show);
await show();
chart.on("plotly_click", ({ points: [clicked] }) => location.assign(clicked.customdata));
await load();
