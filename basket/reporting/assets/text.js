// The embedded data, and the ways it becomes text. The scripts of this folder are joined into one block.
// The shop's text only ever enters the page as a text node.

const data = JSON.parse(document.getElementById("data").textContent);

/** A table that came column by column, as a list of objects. */
function records(columns) {
  const keys = Object.keys(columns);
  return columns[keys[0]].map((_, row) => Object.fromEntries(keys.map((key) => [key, columns[key][row]])));
}

const byCode = (columns) => new Map(records(columns).map((row) => [row.code, row]));
const names = byCode(data.names);
const products = byCode(data.products);
const byId = (id) => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const fixed = [0, 1, 2].map(
  (digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }).format,
);

function percent(share) {
  if (share >= 0.995 && share < 1) return ">99%";
  if (share > 0 && share < 0.0001) return "<0.01%";
  return fixed[share >= 0.0995 || !share ? 0 : share >= 0.00995 ? 1 : 2](100 * share) + "%";
}

function productName(code) {
  const { label, active } = names.get(code);
  return element("bdi", active ? {} : { class: "stopped" }, label);
}

function productLink(code) {
  const name = productName(code);
  return products.has(code) ? element("a", { class: "product", href: "#product", "data-product": code }, name) : name;
}

function productList(codes) {
  const parts = codes.flatMap((code) => [element("span", { class: "plus" }, " + "), productLink(code)]);
  return element("span", {}, ...parts.slice(1));
}

/** A column's kind -> its value as text or as a node. */
const shown = {
  text: (text) => element("bdi", {}, text),
  products: productList,
  count: fixed[0],
  share: percent,
  times: (ratio) => fixed[ratio >= 9.95 ? 0 : 1](ratio) + "×",
  money: (amount) => data.currency.join(fixed[0](amount)),
  price: (amount) => data.currency.join(fixed[2](amount)),
};

/** The shop's text inside a plain string of ours, which right-to-left letters must not reorder. */
const isolated = (text) => `\u2068${text}\u2069`;

const isNumeric = (column) => column.kind !== "text" && column.kind !== "products";

function download(filename, type, text) {
  const url = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href: url, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
