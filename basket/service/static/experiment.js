// The results page. The figures come from /v1/experiment, which needs the key.
import { byId, el, keyHeader } from "./dom.js";

const format = (options) => (value) => (value == null ? "" : value.toLocaleString("en", options));
const count = format({ maximumFractionDigits: 0 });
const money = format({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const share = format({ style: "percent", minimumFractionDigits: 1 });
const signed = format({ style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" });
const tick = format({ style: "percent", maximumFractionDigits: 1, signDisplay: "exceptZero" });
const interval = ({ change, low, high }) => signed(change) + (low == null ? "" : ` (${signed(low)} to ${signed(high)})`);
const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from)) * (end - start);

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

const plot = (label, width, height, ...parts) => svg("svg", { width, height, role: "img", "aria-label": label }, ...parts);

// About five round numbers from `low` to `high`.
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => (high - low) / each <= 7);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

// The first days' intervals are far wider than the last, so they run off the plot.
function historyPlot(days) {
  const width = byId("results").clientWidth, height = 260, last = days.at(-1);
  const room = Math.max(last.high - last.low, 0.01);
  const low = Math.max(Math.min(last.low - room, -room / 4), -1), high = Math.max(last.high + room, room / 4);
  const x = scale(0, last.day, 52, width - 24), y = scale(low, high, height - 24, 8);
  const point = (key) => (each) => `${x(each.day)},${y(Math.min(Math.max(each[key], low), high))}`;
  return plot(
    `The change in revenue per visitor, day by day, ending at ${interval(last)}`, width, height,
    ticks(low, high).flatMap((value) => [
      svg("line", { class: value ? "grid" : "zero", x1: x(0), x2: x(last.day), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, tick(value)),
    ]),
    ticks(0, last.day).filter(Number.isInteger).map((day) =>
      svg("text", { x: x(day), y: height - 6, "text-anchor": "middle" }, `day ${day}`)),
    svg("polygon", { class: "band", points: [...days.map(point("high")), ...days.map(point("low")).reverse()].join(" ") }),
    svg("polyline", { class: "estimate", points: days.map(point("change")).join(" ") }),
    days.map((each) =>
      svg("circle", { class: "mark", cx: x(each.day), cy: point("change")(each).split(",")[1], r: 2.5 },
        svg("title", {}, `Day ${Math.ceil(each.day)}: ${interval(each)}`))),
  );
}

function intervalPlot(found, reach) {
  if (found.low == null) return "";
  const x = scale(-reach, reach, 6, 174);
  return plot(
    interval(found), 180, 22,
    svg("line", { class: "zero", x1: x(0), x2: x(0), y1: 0, y2: 22 }),
    svg("line", { class: "estimate", x1: x(found.low), x2: x(found.high), y1: 11, y2: 11 }),
    svg("circle", { class: "mark", cx: x(found.change), cy: 11, r: 4 }),
  );
}

function table(id, headings, rows) {
  const row = ([name, ...cells]) => el("tr", {}, el("th", { scope: "row" }, el("bdi", {}, name)), cells.map((cell) => el("td", {}, cell)));
  const head = el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text))));
  return el("div", { className: "card scroll" }, el("table", { id }, head, el("tbody", {}, rows.map(row))));
}

function armsTable(found) {
  const lift = { change: found.lift, low: found.lift_low, high: found.lift_high };
  const reach = Math.max(0.01, ...[lift, found.conversion, found.order_size].flatMap((each) => [-each.low, each.high]));
  const row = (name, key, shown, change = {}) =>
    [name, ...found.arms.map((arm) => shown(arm[key])), interval(change), intervalPlot(change, reach)];
  return table("arms", ["Measure", ...found.arms.map((arm) => arm.arm), "Change (95%)", ""], [
    row("Visitors", "visitors", count),
    row("Orders", "orders", count),
    row("Revenue per visitor", "revenue_per_visitor", money, lift),
    row("Conversion", "conversion", share, found.conversion),
    row("Order size", "order_size", money, found.order_size),
  ]);
}

function slotsTable(slots) {
  const rate = (part, slot) => (slot.shown ? part / slot.shown : null);
  const x = scale(0, Math.max(1e-9, ...slots.flatMap((slot) => [rate(slot.clicks, slot), rate(slot.adds, slot)])), 0, 180);
  const bars = (slot) => plot(
    "Clicks and adds, as shares of the lists shown", 180, 16,
    svg("rect", { class: "band", width: x(rate(slot.clicks, slot)), height: 16 }),
    svg("rect", { class: "mark", width: x(rate(slot.adds, slot)), y: 4, height: 8 }),
  );
  const cell = (part, slot) => count(part) + (slot.shown ? ` (${share(rate(part, slot))})` : "");
  return table("slots", ["Slot", "Arm", "Shown", "Clicks", "Adds", "Clicks (wide) and adds (thin)"], slots.map((slot) =>
    [slot.slot || "(no slot)", slot.arm, count(slot.shown), cell(slot.clicks, slot), cell(slot.adds, slot), bars(slot)]));
}

function sections(found) {
  const note = (text) => el("p", { className: "note" }, text);
  const days = found.history.filter((each) => each.low != null);
  const verdict = el("div", { className: "card verdict", id: "verdict" },
    found.verdict && el("strong", {}, `Verdict: ${found.verdict}`), [found.summary, ...found.notes].map((text) => el("p", {}, text)));
  verdict.dataset.verdict = found.verdict;
  return [
    found.simulated && el("p", { className: "simulated" }, "Simulated shoppers: these figures say nothing about a real shop."),
    el("h2", {}, found.title),
    found.started && note(
      `From ${found.started.slice(0, 10)}, ${found.stopped ? "stopped after" : "running for"} ${found.days.toFixed(1)} days.` +
      (found.predicted_days ? ` A 5% change needs about ${count(found.predicted_days)}.` : "")),
    verdict,
    found.arms.length > 0 && [
      el("h2", {}, "The two arms"), armsTable(found),
      note(`The split ${found.split_ok ? "agrees" : "disagrees"} with the planned ${share(found.holdout)}. In the averages, the largest 1% are capped.`),
    ],
    days.length > 1 && [
      el("h2", {}, "Change in revenue per visitor, day by day"), historyPlot(days),
      note("The band holds the true change on all days at once, with 95% confidence. You may stop on any day on which it is clear of 0."),
    ],
    found.slots.length > 0 && [el("h2", {}, "Slots"), slotsTable(found.slots)],
    found.attributed_revenue > 0 &&
      note(`Orders after a click or an add came to ${money(found.attributed_revenue)}. That is not the gain, as many would have come anyway.`),
  ].flat().filter(Boolean);
}

byId("ask").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("problem").textContent = "";
  byId("results").replaceChildren(el("p", { className: "note" }, "Counting…"));
  try {
    const reply = await fetch("v1/experiment", { headers: keyHeader(), signal: AbortSignal.timeout(120_000) });
    const found = await reply.json();
    if (!reply.ok) throw new Error(found.detail);
    byId("results").replaceChildren(...sections(found));
  } catch (error) {
    byId("results").replaceChildren();
    byId("problem").textContent = `No results: ${error.message}`;
  }
});
