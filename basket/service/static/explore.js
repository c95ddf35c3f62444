// Search for products, fill a cart, and see what each method makes of it.
// The address holds the cart and the search, so a view outlasts a reload and can be linked.
import { byId, el, keyHeader } from "./dom.js";

const SHOWN = 6;
const TIMEOUT_MS = 20_000;
const ABOUT = {
  bundle: "Bought in one order with it, clearly above chance.",
  complements: "Other types of product that go with it, one of each.",
  alternatives: "What could be bought in its place.",
  "best-sellers": "In most orders of late.",
  trending: "Selling better now than before.",
  "buy again": "Their own products, by the chance of a reorder.",
  blend: "Several signals, weighed on this shop's own orders.",
  rules: "Association rules: orders with these tend to hold that.",
  commonality: "Bought with it, for how much each of the two sells.",
  jlh: "Far more common with it than in all orders (Elasticsearch's score).",
  chi_square: "Bought with it, by how sure it is that this is no chance.",
  terms: "Most often bought with it, which favours best sellers.",
  tfidf: "Alike in name and description; rare words count most.",
  content: "Lookalikes, and what was bought with those.",
  new_products: "Lookalikes that have never sold.",
  significant_words: "Shares the words that set it apart in the catalogue.",
  segment: "What stands out among customers of the same segment.",
};
const view = () => new URLSearchParams(location.search);
const cartIds = () => [...new Set(view().getAll("item"))];

async function ask(path, body) {
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(path, { ...request, headers: keyHeader(), signal }).catch(() => {
    throw new Error("The service does not answer.");
  });
  const reply = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

// Fills the element `id` from `load`, unless a later call has overtaken this one. An error empties it, and
// stands beside it until its own next success.
function filler(id, load) {
  let calls = 0;
  return async () => {
    const call = ++calls;
    const [children, problem] = await load().then((found) => [found, ""], (error) => [[], error.message]);
    if (call !== calls) return;
    byId(`${id}-problem`).textContent = problem;
    replaceKeepingFocus(byId(id), children);
  };
}

function replaceKeepingFocus(parent, children) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const place = buttons().indexOf(document.activeElement);
  parent.replaceChildren(...children);
  if (place >= 0) (buttons()[place] ?? buttons().at(-1) ?? byId("search")).focus({ preventScroll: true });
}

// The lists change under a double click, or under a held Enter, which would then pick another product.
const button = (properties, act, ...children) =>
  el("button", { ...properties, onclick: (event) => void (event.detail < 2 && act()) }, ...children);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

const names = new Map(); // of the products seen so far, by id
const label = (id) => names.get(id) ?? id;
const isolated = (id) => `\u2068${label(id)}\u2069`; // a right-to-left name must not turn its sentence round
const money = (amount) => (amount == null ? "" : amount.toFixed(2));
const tag = (text) => el("span", { className: "tag" }, text, " ");

function setCart(ids) {
  const next = view();
  next.delete("item");
  ids.forEach((id) => next.append("item", id));
  history.pushState(null, "", `?${next}`);
  showView();
}

function showCart() {
  const ids = cartIds();
  const chips = ids.map((id) =>
    button(
      { ariaLabel: `Remove ${label(id)} from the cart` },
      () => setCart(ids.filter((other) => other !== id)),
      el("bdi", {}, label(id)),
      " ×",
    ),
  );
  const hint = el("span", { className: "quiet" }, "Empty. Click any product to add it.");
  replaceKeepingFocus(byId("cart"), ids.length ? chips : [hint]);
}

function choice(product) {
  const id = String(product.id);
  if (product.name) names.set(id, product.name);
  const add = () => cartIds().at(-1) === id || setCart([...cartIds().filter((other) => other !== id), id]);
  const inCart = cartIds().includes(id);
  const tags = [
    inCart && tag("in the cart"),
    product.available === false && tag("sold out"),
    ["fallback", "pinned"].includes(product.kind) && tag(product.kind),
  ];
  return el(
    "li",
    {},
    button(
      { title: inCart ? `Show the lists for ${id}` : `Add ${id} to the cart` },
      add,
      el("bdi", { className: "name" }, label(id)),
      el("span", { className: "price" }, money(product.price)),
      el("span", { className: "note" }, tags, el("bdi", {}, product.reason ?? id)),
    ),
  );
}

// The rows of the page. Each is a heading over lists, and each list is a title and its lookup.
function plan(methods) {
  const customer = byId("customer").value.trim() || undefined;
  const each = (lookup, given) =>
    methods[lookup].map((using) => [using, { lookup, using, k: SHOWN, ...given }]);
  const rows = [];
  const items = cartIds();
  if (items.length) {
    const item = items.at(-1);
    const onItsPage = [
      ["bundle", { lookup: "bought-together", item }],
      ["complements", { lookup: "complements", item, k: SHOWN }],
      ["alternatives", { lookup: "alternatives", item: [item], k: SHOWN }],
    ];
    rows.push(
      [`On the page of ${isolated(item)}`, onItsPage],
      ["Complete the cart", each("cart", { items, customer })],
      [`Customers who bought ${isolated(item)} also bought`, each("also-bought", { item })],
    );
  } else {
    rows.push(["The whole shop", ["best-sellers", "trending"].map((lookup) => [lookup, { lookup, k: SHOWN }])]);
  }
  if (customer) {
    const again = ["buy again", { lookup: "buy-again", customer, k: SHOWN }];
    rows.push([`For customer ${customer}`, [again, ...each("for-customer", { customer })]]);
  }
  return rows;
}

function card(title, answer) {
  const shown = (sum, product) => sum + Number(money(product.price));
  const total = answer.total_price != null && `${money([answer.item, ...answer.recommendations].reduce(shown, 0))} in all`;
  const empty = !answer.recommendations.length && el("p", { className: "quiet" }, "Nothing to suggest.");
  return el(
    "section",
    { className: "card" },
    el("h3", {}, title.replaceAll(/[-_]/g, " "), el("span", { className: "price" }, total)),
    el("p", { className: "note about" }, ABOUT[title] ?? `Ranked by the method ${title}.`),
    empty || el("ol", { className: "choices" }, answer.recommendations.map(choice)),
  );
}

// A cart from a link or a reload has only ids. A bundle's reply names its item, even a sold-out one.
async function learnNames(ids) {
  const unnamed = ids.filter((id) => !names.has(id));
  if (!unnamed.length) return;
  const { results } = await ask("v1/batch", { lookups: unnamed.map((item) => ({ lookup: "bought-together", item })) });
  results.forEach(({ item }, at) => names.set(unnamed[at], item ? item.name || unnamed[at] : `${unnamed[at]} (unknown)`));
  showCart();
}

const recommend = filler("results", async () => {
  const [about] = await Promise.all([ask("v1/model"), learnNames(cartIds())]);
  byId("model").textContent = `Model ${about.model}`;
  const rows = plan(about.methods);
  const { results } = await ask("v1/batch", { lookups: rows.flatMap(([, lists]) => lists.map(([, lookup]) => lookup)) });
  return rows.flatMap(([heading, lists]) => [
    el("h2", {}, heading),
    el("div", { className: "cards" }, lists.map(([title]) => card(title, results.shift()))),
  ]);
});

const search = filler("found", async () => {
  const { items } = await ask(`v1/search?${new URLSearchParams({ q: byId("search").value, k: 8, sold_out: true })}`);
  return items.length ? items.map(choice) : [el("li", { className: "quiet" }, "No product matches.")];
});

function showView() {
  byId("search").value = view().get("q") ?? "";
  showCart();
  search();
  recommend();
}

byId("search").addEventListener("input", ({ target }) => {
  const next = view();
  if (target.value) next.set("q", target.value);
  else next.delete("q");
  history.replaceState(null, "", `?${next}`);
  search();
});
byId("search").addEventListener("keydown", async ({ key, repeat, isComposing }) => {
  if (key !== "Enter" || repeat || isComposing) return;
  await search();
  byId("found").querySelector("button")?.click();
});
byId("key").addEventListener("change", showView);
byId("customer").addEventListener("change", recommend);
addEventListener("popstate", showView);
showView();
