// Search for products, fill a cart, and see what each method makes of it.
import { byId, el, keyHeader } from "./dom.js";

const SHOWN = 6;
let cart = [];

async function ask(path, body) {
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { ...request, headers: keyHeader() });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

// Runs `load` and then `show`, unless a later call has overtaken this one.
function latest(load, show) {
  let calls = 0;
  return async () => {
    const call = ++calls;
    try {
      const loaded = await load();
      if (call !== calls) return;
      byId("problem").textContent = "";
      show(loaded);
    } catch (error) {
      if (call === calls) byId("problem").textContent = error.message;
    }
  };
}

const label = (product) => product.name || String(product.id);
const money = (amount) => (amount == null ? "" : amount.toFixed(2));

function setCart(products) {
  cart = products;
  const chips = cart.map((product) =>
    el(
      "button",
      { title: "Remove from the cart", onclick: () => setCart(cart.filter((other) => other !== product)) },
      `${label(product)} ×`,
    ),
  );
  const hint = el("span", { className: "quiet" }, "Empty. Click any product to add it.");
  byId("cart").replaceChildren(...(cart.length ? chips : [hint]));
  recommend();
}

function choice(product) {
  const add = () => setCart([...cart.filter((other) => other.id !== product.id), product]);
  const tag = ["fallback", "pinned"].includes(product.kind) && el("span", { className: "tag" }, product.kind);
  return el(
    "li",
    {},
    el(
      "button",
      { title: `Add ${product.id} to the cart`, onclick: add },
      el("span", { className: "name" }, label(product)),
      el("span", { className: "price" }, money(product.price)),
      el("span", { className: "note" }, tag, product.reason ?? String(product.id)),
    ),
  );
}

// The rows of the page. Each is a heading over lists, and each list is a title and its lookup.
function plan(methods) {
  const customer = byId("customer").value.trim() || undefined;
  const each = (lookup, given) =>
    methods[lookup].map((using) => [using, { lookup, using, k: SHOWN, ...given }]);
  const rows = [];
  if (cart.length) {
    const last = cart.at(-1);
    const item = String(last.id);
    const items = cart.map((product) => String(product.id));
    rows.push(
      [`Frequently bought together with ${label(last)}`, [["bundle", { lookup: "bought-together", item }]]],
      ["Complete the cart", each("cart", { items, customer })],
      [`Customers who bought ${label(last)} also bought`, each("also-bought", { item })],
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
  const total = answer.total_price != null && `${money(answer.total_price)} in all`;
  const empty = !answer.recommendations.length && el("p", { className: "quiet" }, "Nothing to suggest.");
  return el(
    "section",
    { className: "card" },
    el("h3", {}, title.replaceAll(/[-_]/g, " "), el("span", { className: "price" }, total)),
    empty || el("ol", { className: "choices" }, answer.recommendations.map(choice)),
  );
}

const recommend = latest(
  async () => {
    const about = await ask("v1/model");
    const rows = plan(about.methods);
    const lookups = rows.flatMap(([, lists]) => lists.map(([, lookup]) => lookup));
    return { about, rows, answers: (await ask("v1/batch", { lookups })).results };
  },
  ({ about, rows, answers }) => {
    byId("model").textContent = `Model ${about.model}`;
    byId("results").replaceChildren(
      ...rows.flatMap(([heading, lists]) => [
        el("h2", {}, heading),
        el("div", { className: "cards" }, lists.map(([title]) => card(title, answers.shift()))),
      ]),
    );
  },
);

const search = latest(
  () => ask(`v1/search?${new URLSearchParams({ q: byId("search").value, k: 8 })}`),
  ({ items }) => {
    const none = el("li", { className: "quiet" }, "No product matches.");
    byId("found").replaceChildren(...(items.length ? items.map(choice) : [none]));
  },
);

byId("search").addEventListener("input", search);
byId("key").addEventListener("change", recommend);
byId("customer").addEventListener("change", recommend);
search();
setCart([]);
