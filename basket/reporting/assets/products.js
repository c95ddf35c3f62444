// The product picker, and the view of the product that it picks.

const MATCHES = 100;
const NEIGHBOUR_LISTS = {
  Commonality: ["Popular with its buyers", "Those with most buyers in common, for their size."],
  "Significant terms": ["Special to its buyers", "Those that its buyers take far more often than others do."],
};

class ProductView {
  constructor(rules) {
    this.rules = rules;
    this.bundles = byCode(data.ownBundles);
    this.neighbours = Object.entries(data.neighbours).map(([method, lists]) => [method, byCode(lists)]);
    this.search = byId("product-search");
    this.mission = byId("product-mission");
    for (const field of [this.search, this.mission]) field.addEventListener("input", () => this.listMatches());
    this.search.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" && this.matches.length) this.show(this.matches[0].code);
    });
    this.listMatches();
    if (data.first !== null) this.show(data.first);
  }

  showMission(name) {
    [this.search.value, this.mission.value] = ["", name];
    this.listMatches();
    if (this.matches.length) this.show(this.matches[0].code);
  }

  /** Best sellers first, but an exact name or id before all others. A mission is listed whole. */
  listMatches() {
    const [named, matching] = [codesNamed(this.search.value), codesMatching(this.search.value)];
    const mission = this.mission.value;
    this.matches = [...products.values()]
      .filter((product) => matching.has(product.code) && (!mission || product.mission === mission))
      .sort((a, b) => named.has(b.code) - named.has(a.code));
    const entry = ({ code, orders }) => {
      const button = element(
        "button",
        { type: "button", "data-code": code, "aria-pressed": code === this.code },
        productName(code),
        element("span", {}, shown.count(orders)),
      );
      button.addEventListener("click", () => this.show(code));
      return element("li", {}, button);
    };
    const [found, listed] = [this.matches.length, mission ? this.matches : this.matches.slice(0, MATCHES)];
    byId("product-matches").replaceChildren(...listed.map(entry));
    const cut = listed.length < found ? `The top ${MATCHES} of ` : "";
    byId("product-count").textContent = found ? `${cut}${shown.count(found)} found, by orders.` : "No product matches.";
  }

  show(code) {
    this.code = code;
    const [product, { label, id, category }] = [products.get(code), names.get(code)];
    for (const button of byId("product-matches").querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.code === String(code));
    }
    byId("product-name").replaceChildren(productName(code));
    const kind = { Id: label === id ? null : id, Category: category, Mission: product.mission };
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
    const scope = { test: (rule) => this.rules.codesOf(rule).includes(code), label: `with ${isolated(names.get(code).label)}` };
    return ruleExcerpt(this.rules, scope, "It is in no rule of this report.", (rule) =>
      rule.consequent.includes(code) && rule.reverse_confidence && rule.consequent.length === 1
        ? { ...rule, antecedent: rule.consequent, consequent: rule.antecedent, confidence: rule.reverse_confidence, total: products.get(code).orders }
        : rule,
    );
  }

  neighbourList(code, method, lists) {
    const [list, [title, meaning]] = [lists.get(code), NEIGHBOUR_LISTS[method]];
    const heading = element("h4", {}, title);
    if (!list) return element("div", {}, heading, element("p", { class: "note" }, "Nothing on sale shares enough buyers with it."));
    const columns = [
      { key: "other", title: "Also bought", kind: "products" },
      { key: "count", title: "Both", kind: "count" },
      { key: "share", title: "Share", kind: "share" },
    ];
    const rows = list.other.map((other, place) => ({ other: [other], count: list.count[place], share: list.count[place] / list.total }));
    const note = `${meaning} Counted among the ${shown.count(list.total)} ${data.unit} it.`;
    const table = element("table", {}, tableHead(columns), tableBody(columns, rows));
    return element("div", {}, heading, table, element("p", { class: "note" }, note));
  }
}
