// A table to search, filter, sort, page through and download.

const PAGE_ROWS = matchMedia("(max-width: 760px)").matches ? 5 : 10;
const EXCERPT_ROWS = 6;

const cellClass = (column) => (isNumeric(column) ? "number" : "");

function tableHead(columns, content = (column) => column.title) {
  const cells = columns.map((column) => element("th", { scope: "col", class: cellClass(column) }, content(column)));
  return element("thead", {}, element("tr", {}, ...cells));
}

function tableBody(columns, rows) {
  const cell = (row, column) => {
    const content = row[column.key] == null ? [] : [shown[column.kind](row[column.key])];
    return element("td", { class: cellClass(column), "data-title": column.title }, ...content);
  };
  return element("tbody", {}, ...rows.map((row) => element("tr", {}, ...columns.map((column) => cell(row, column)))));
}

const spelt = (codes, field = "label") => codes.map((code) => names.get(code)[field]).join(" + ");

/** Text is quoted, and gets a leading apostrophe where a spreadsheet would take it for a formula. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=['\s]*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

function csv(columns, rows) {
  const lists = columns.filter((column) => column.kind === "products");
  const header = [...columns.map((column) => column.title), ...lists.map((column) => `${column.title} (id)`)];
  const lines = rows.map((row) => [
    ...columns.map((column) => (column.kind === "products" ? spelt(row[column.key]) : row[column.key])),
    ...lists.map((column) => spelt(row[column.key], "id")),
  ]);
  return "\ufeff" + [header, ...lines].map((line) => line.map(csvCell).join(",") + "\r\n").join("");
}

class LongTable {
  /** Called with the rows that pass the form's filters, whenever those change. */
  onFilter = () => {};

  constructor(name) {
    this.name = name;
    this.allColumns = data.tables[name].columns;
    this.columns = this.allColumns.filter((column) => column.on_page);
    this.rows = records(data.tables[name].rows).sort((a, b) => b.count - a.count);
    this.form = byId(`${name}-controls`);
    this.table = byId(`${name}-table`);
    this.pager = byId(`${name}-pager`);
    this.order = { key: "count", descending: true };
    this.buildControls();
    this.filter();
  }

  buildControls() {
    const { sort, download: button } = this.form.elements;
    const sorter = (column) => {
      const title = element("button", { type: "button" }, column.title);
      title.addEventListener("click", () => this.sortBy(column));
      return title;
    };
    this.table.append(tableHead(this.columns, sorter), element("tbody", {}));
    sort.append(...this.columns.map(({ key, title }) => new Option(title, key, key === "count")));
    this.form.addEventListener("input", ({ target }) =>
      target === sort ? this.sortBy(this.columns[sort.selectedIndex]) : this.filter(),
    );
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("reset", (event) => {
      event.preventDefault();
      this.clear();
    });
    button.addEventListener("click", () => download(`${this.name}.csv`, "text/csv", csv(this.allColumns, this.listed)));
    for (const step of this.pager.querySelectorAll("button")) {
      step.addEventListener("click", () => this.showPage(this.page + Number(step.dataset.step)));
    }
  }

  codesOf(row) {
    return (row.codes ??= this.columns.filter(({ kind }) => kind === "products").flatMap(({ key }) => row[key]));
  }

  /** Start afresh. A `scope` has a `test` of rows and a `label`, and holds until the next Clear. */
  clear(scope = null) {
    this.scope = scope;
    for (const field of this.form.querySelectorAll("input, [name=only]")) field.value = "";
    this.filter();
  }

  /** The filters in force, each with a `test` and a `label`. */
  filters() {
    const { search, only } = this.form.elements;
    const filters = this.scope ? [this.scope] : [];
    const terms = searchTerms(search.value);
    if (terms.length) {
      const test = (row) => terms.every((codes) => this.codesOf(row).some((code) => codes.has(code)));
      filters.push({ test, label: `with “${isolated(search.value.trim())}”` });
    }
    for (const { key, kind, title } of this.columns) {
      const typed = this.form.elements.namedItem(key)?.value;
      const [scale, unit] = kind === "share" ? [100, "%"] : [1, ""];
      if (typed) filters.push({ test: (row) => row[key] >= typed / scale - 1e-12, label: `${title} at least ${typed}${unit}` });
    }
    if (only?.value) {
      const test = only.value === "pairs" ? (row) => this.codesOf(row).length === 2 : (row) => row.trend === only.value;
      filters.push({ test, label: only.selectedOptions[0].text });
    }
    return filters;
  }

  filter() {
    this.inForce = this.filters();
    this.passing = this.rows.filter((row) => this.inForce.every(({ test }) => test(row)));
    this.onFilter(this.passing);
    this.narrow(null);
  }

  /** List only those of the passing rows that were picked in the chart. */
  narrow(isPicked) {
    this.isPicked = isPicked;
    this.listed = isPicked ? this.passing.filter(isPicked) : this.passing;
    const labels = this.inForce.map(({ label }) => label);
    byId(`${this.name}-filters`).textContent = labels.length ? `Filters: ${labels.join("; ")}.` : "";
    this.sort();
  }

  sortBy(column) {
    const descending = column.key === this.order.key ? !this.order.descending : isNumeric(column);
    this.order = { key: column.key, descending };
    this.sort();
  }

  sort() {
    const { key, descending } = this.order;
    const column = this.columns.find((each) => each.key === key);
    const compare = isNumeric(column) ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const keyed = this.listed.map((row) => [column.kind === "products" ? spelt(row[key]) : row[key], row]);
    keyed.sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : compare(a, b) * (descending ? -1 : 1)));
    this.listed = keyed.map(([, row]) => row);
    this.form.elements.sort.value = key;
    this.table.querySelectorAll("th").forEach((cell, place) => {
      cell.setAttribute("aria-sort", this.columns[place] !== column ? "none" : descending ? "descending" : "ascending");
    });
    this.showPage(0);
  }

  showPage(page) {
    this.page = page;
    const [start, total] = [page * PAGE_ROWS, this.listed.length];
    const rows = this.listed.slice(start, start + PAGE_ROWS);
    this.table.tBodies[0].replaceWith(tableBody(this.columns, rows));
    const [status, previous, next] = this.pager.children;
    const which = this.isPicked ? " picked in the chart; Clear shows all" : total < this.rows.length ? " found" : "";
    const noun = total === 1 ? this.name.slice(0, -1) : this.name;
    const span = total > PAGE_ROWS ? `${shown.count(start + 1)} to ${shown.count(start + rows.length)} of ` : "";
    status.textContent = total ? `${span}${shown.count(total)} ${noun}${which}.` : `No ${noun} match; Clear shows all.`;
    previous.hidden = next.hidden = total <= PAGE_ROWS;
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= total;
  }
}

/** The most frequent of the rules in a scope, with a link that lists them all. `turned` may rewrite each. */
function ruleExcerpt(rules, scope, whenNone, turned = (rule) => rule) {
  const found = rules?.rows.filter(scope.test) ?? [];
  if (!found.length) return [element("p", { class: "note" }, whenNone)];
  const keys = ["antecedent", "consequent", "count", "total", "confidence", "lift"];
  const columns = rules.columns.filter(({ key }) => keys.includes(key));
  const table = element("table", { class: "stacked" }, tableHead(columns), tableBody(columns, found.slice(0, EXCERPT_ROWS).map(turned)));
  if (found.length <= EXCERPT_ROWS) return [table];
  const all = element("a", { href: "#rules", class: "screen" }, "List them all");
  all.addEventListener("click", () => rules.clear(scope));
  return [table, element("p", { class: "note" }, `The ${EXCERPT_ROWS} most frequent of ${shown.count(found.length)}. `, all)];
}
