// The products behind a cell of the heat map.

const BEST_SELLERS = 5;

function showCategoryPair(rules, pair) {
  const holds = (rule, category) => rules.codesOf(rule).some((code) => names.get(code).category === category);
  const scope = {
    test: (rule) => pair.every((category) => holds(rule, category)),
    label: `between ${pair.map(isolated).join(" and ")}`,
  };
  const bestSellers = (category) => {
    const codes = [...products.keys()].filter((code) => names.get(code).category === category && names.get(code).active);
    const items = codes.slice(0, BEST_SELLERS).map((code) => element("li", {}, productLink(code)));
    const heading = element("h4", {}, "Best sellers in ", shown.text(category));
    return element("div", {}, heading, element("ol", { class: "choices" }, ...items));
  };
  const panel = byId("category-pair");
  panel.replaceChildren(
    element("h3", {}, shown.text(pair[0]), " with ", shown.text(pair[1])),
    ...ruleExcerpt(rules, scope, "No rule of this report links single products of the two."),
    element("div", { class: "columns" }, ...pair.map(bestSellers)),
  );
  panel.scrollIntoView({ block: "nearest" });
}
