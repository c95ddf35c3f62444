// The product picker, and the view of the product that it picks.

const MATCHES = 12;
const OWN_RULES = 6;
const METHOD_NOTES = {
  Commonality: "Partners with most buyers in common, for their size.",
  "Significant terms": "The partners that most set its buyers apart.",
};

class ProductView {
  constructor(rules) {
    this.rules = rules;
    this.bundles = byCode(data.ownBundles);
    this.neighbours = Object.entries(data.neighbours).map(([method, lists]) => [method, byCode(lists)]);
    this.search = byId("product-search");
    this.search.addEventListener("input", () => this.listMatches());
    this.search.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" && this.matches.length) this.show(this.matches[0].code);
    });
    this.listMatches();
    if (data.first !== null) this.show(data.first);
  }

  /** Best sellers first, but an exact name or id before all others. */
  listMatches() {
    const words = searchWords(this.search.value);
    const query = words.join(" ");
    const isExact = ({ code }) => ["id", "label"].some((field) => folded(names.get(code)[field]) === query);
    this.matches = [...products.values()].filter(({ code }) => words.every((word) => searchText(code).includes(word)));
    if (query) this.matches = [...new Set([...this.matches.filter(isExact), ...this.matches])];
    const entry = ({ code, orders }) => {
      const button = element(
        "button",
        { type: "button", "data-code": code, "aria-pressed": code === this.code },
        shown.text(names.get(code).label),
        element("span", {}, shown.count(orders)),
      );
      button.addEventListener("click", () => this.show(code));
      return element("li", {}, button);
    };
    byId("product-matches").replaceChildren(...this.matches.slice(0, MATCHES).map(entry));
    const found = this.matches.length;
    byId("product-count").textContent =
      found > MATCHES ? `The top ${MATCHES} of ${shown.count(found)}, by orders.` : found ? "" : "No product matches.";
  }

  show(code) {
    this.code = code;
    const [product, { label, id }] = [products.get(code), names.get(code)];
    for (const button of byId("product-matches").querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.code === String(code));
    }
    byId("product-name").replaceChildren(shown.text(label));
    const kind = { Id: label === id ? null : id, Category: product.category, Mission: product.mission, Status: product.status };
    byId("product-kind").replaceChildren(
      ...Object.entries(kind)
        .filter(([, text]) => text)
        .map(([title, text]) => element("span", {}, `${title}: `, shown.text(text))),
    );
    byId("product-figures").replaceChildren(...this.figures(product));
    byId("product-bundle").replaceChildren(...this.bundle(code));
    byId("product-rules").replaceChildren(...this.ownRules(code));
    byId("product-neighbours").replaceChildren(...this.neighbours.map((each) => this.neighbourList(code, ...each)));
  }

  figures({ orders, price, revenue }) {
    return [
      ["Orders", "count", orders],
      ["Of all orders", "share", orders / data.orders],
      ["Price", "price", price],
      ["Revenue", "money", revenue],
    ]
      .filter(([, , value]) => value != null)
      .map(([title, kind, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, shown[kind](value))));
  }

  bundle(code) {
    const bundle = this.bundles.get(code);
    if (!bundle) return [element("span", { class: "note" }, "Nothing on sale comes with it clearly more often than by chance.")];
    const prices = [code, ...bundle.companions].map((each) => products.get(each)?.price);
    return [
      `${shown.count(bundle.count)} of its ${shown.count(bundle.total)} orders also had `,
      productList(bundle.companions),
      prices.some((price) => price == null) ? "." : `. The set costs ${shown.price(prices.reduce((a, b) => a + b))}.`,
    ];
  }

  /** A folded rule is turned round, so that the product stands on its left where it can. */
  ownRules(code) {
    const holds = (rule) => this.rules.codesOf(rule).includes(code);
    const own = this.rules?.rows.filter(holds) ?? [];
    if (!own.length) return [element("p", { class: "note" }, "It is in no rule of this report.")];
    const turned = own.slice(0, OWN_RULES).map((rule) =>
      rule.consequent.includes(code) && rule.reverse_confidence && rule.consequent.length === 1
        ? { ...rule, antecedent: rule.consequent, consequent: rule.antecedent, confidence: rule.reverse_confidence, total: products.get(code).orders }
        : rule,
    );
    const keys = ["antecedent", "consequent", "count", "total", "confidence", "lift"];
    const columns = this.rules.columns.filter(({ key }) => keys.includes(key));
    const table = element("table", { class: "stacked" }, tableHead(columns), tableBody(columns, turned));
    if (own.length <= OWN_RULES) return [table];
    const all = element("a", { href: "#rules", class: "screen" }, "List them all");
    all.addEventListener("click", () => {
      this.rules.clear();
      this.rules.narrow({ test: holds, label: ` with \u2068${names.get(code).label}\u2069; Clear shows all` });
    });
    return [table, element("p", { class: "note" }, `The ${OWN_RULES} most frequent of ${shown.count(own.length)}. `, all)];
  }

  neighbourList(code, method, lists) {
    const list = lists.get(code);
    const heading = element("h4", {}, method);
    if (!list) return element("div", {}, heading, element("p", { class: "note" }, "Too few buyers to tell."));
    const columns = [
      { key: "other", title: "Also bought", kind: "products" },
      { key: "count", title: "Both", kind: "count" },
      { key: "share", title: "Share", kind: "share" },
    ];
    const rows = list.other.map((other, place) => ({ other: [other], count: list.count[place], share: list.count[place] / list.total }));
    const note = `${METHOD_NOTES[method]} Counted among the ${shown.count(list.total)} ${data.unit} it.`;
    const table = element("table", {}, tableHead(columns), tableBody(columns, rows));
    return element("div", {}, heading, table, element("p", { class: "note" }, note));
  }
}
