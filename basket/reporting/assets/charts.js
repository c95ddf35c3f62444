// Draws the figures that came with the data, and ties the scatter of rules to their table.

/** Text that plotly shows as it is, and does not read as markup. */
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

async function drawChart(name) {
  const chart = byId(`${name}-chart`);
  const { data: traces, layout } = data.figures[name];
  await Plotly.newPlot(chart, traces, layout, { displayModeBar: false, responsive: !layout.width });
  makeScalable(chart);
  chart.on("plotly_afterplot", () => makeScalable(chart));
  return chart;
}

/** Lets the print styles shrink a chart to the paper, which plotly has no time to redraw for. */
function makeScalable(chart) {
  for (const svg of chart.querySelectorAll("svg.main-svg")) {
    const [width, height] = [svg.getAttribute("width"), svg.getAttribute("height")];
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    chart.style.setProperty("--shape", `${width} / ${height}`);
    chart.style.setProperty("--width", `${width}px`);
  }
}

function ruleText(rule) {
  const side = (codes) => codes.map((code) => literal(names.get(code).label)).join("<br>+ ");
  const counts = `${shown.count(rule.count)} of ${shown.count(rule.total)} orders, lift ${shown.times(rule.lift)}`;
  return `${side(rule.antecedent)}<br>→ ${side(rule.consequent)}<br>${counts}`;
}

/** The most frequent rules, and ever fewer of the rarer ones, which crowd each other anyway. */
function thinned(rules) {
  const spare = Math.max(rules.length - data.points, 0);
  return rules.slice(0, data.points).map((_, step) => rules[step + Math.floor(spare * (step / data.points) ** 3)]);
}

function tieScatter(chart, table) {
  let drawn = [];
  table.onFilter = (rules) => {
    drawn = thinned(rules);
    const points = {
      x: [drawn.map((rule) => rule.support)],
      y: [drawn.map((rule) => rule.confidence)],
      "marker.color": [drawn.map((rule) => Math.log10(rule.lift))],
      hovertext: [drawn.map(ruleText)],
      selectedpoints: [null],
    };
    // On a touch screen, dragging must scroll the page.
    Plotly.update(chart, points, { selections: [], dragmode: matchMedia("(pointer: coarse)").matches ? false : "select" });
    byId("rules-drawn").textContent =
      drawn.length < rules.length
        ? `Dots for ${shown.count(drawn.length)} of the ${shown.count(rules.length)} rules; the rarer ones are thinned out.`
        : "A dot for each rule.";
  };
  const within = (value, ends) => Math.min(...ends) <= value && value <= Math.max(...ends);
  chart.on("plotly_click", ({ points }) => table.narrow((rule) => rule === drawn[points[0].pointIndex]));
  chart.on("plotly_selected", (event) => {
    const box = event?.range;
    if (box) table.narrow((rule) => within(rule.support, box.x) && within(rule.confidence, box.y));
  });
  chart.on("plotly_deselect", () => table.narrow(null));
  table.onFilter(table.passing);
}
