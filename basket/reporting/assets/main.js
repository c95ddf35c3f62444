// Starts the page: the tables first, then one figure at a time, so that it answers while they are drawn.

const tables = Object.fromEntries(Object.keys(data.tables).map((name) => [name, new LongTable(name)]));
const productView = new ProductView(tables.rules);

/** What a click does on an element with one of these data attributes. */
const actions = {
  product: ({ product }) => productView.show(Number(product)),
  mission: ({ mission }) => productView.showMission(mission),
  category: ({ category, other }) => showCategoryPair(tables.rules, [category, other]),
  trend: ({ trend }) => {
    tables.rules.clear();
    tables.rules.form.elements.only.value = trend;
    tables.rules.filter();
  },
};
document.addEventListener("click", ({ target }) => {
  for (const [name, act] of Object.entries(actions)) {
    const link = target.closest?.(`[data-${name}]`);
    if (link) act(link.dataset);
  }
});
byId("graphml")?.addEventListener("click", () => download("products.graphml", "application/xml", data.graphml));

function openFromMap({ points: [{ customdata: code }] }) {
  if (!products.has(code)) return;
  productView.show(code);
  byId("product").scrollIntoView();
}

async function drawFigures() {
  for (const name of Object.keys(data.figures)) {
    const chart = await drawChart(name);
    if (name === "rules") tieScatter(chart, tables.rules);
    if (name === "missions") chart.on("plotly_click", openFromMap);
    await new Promise((resume) => setTimeout(resume));
  }
  performance.mark("figures");
  document.body.classList.add("ready");
}

performance.mark("tables");
document.addEventListener("DOMContentLoaded", drawFigures); // plotly comes after this script
