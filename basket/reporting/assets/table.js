// A table to search, filter, sort, page through and download.

const PAGE_ROWS = matchMedia("(max-width: 760px)").matches ? 5 : 10;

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

  clear() {
    for (const field of this.form.querySelectorAll("input, [name=only]")) field.value = "";
    this.filter();
  }

  filter() {
    const fields = this.form.elements;
    const words = searchWords(fields.search.value);
    const only = fields.only?.value;
    const bounds = this.columns
      .filter(({ key }) => fields.namedItem(key)?.value)
      .map(({ key, kind }) => [key, fields[key].valueAsNumber / (kind === "share" ? 100 : 1)]);
    this.passing = this.rows.filter(
      (row) =>
        bounds.every(([key, least]) => row[key] >= least - 1e-12) &&
        (!only || (only === "pairs" ? this.codesOf(row).length === 2 : row.trend === only)) &&
        words.every((word) => this.codesOf(row).some((code) => searchText(code).includes(word))),
    );
    this.onFilter(this.passing);
    this.narrow(null);
  }

  /** List only some of the passing rows; `choice` has a `test`, and a `label` that says which. */
  narrow(choice) {
    this.choice = choice;
    this.listed = this.passing.filter((row) => !choice || choice.test(row));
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
    const which = this.choice?.label ?? (total < this.rows.length ? " found" : "");
    const noun = total === 1 ? this.name.slice(0, -1) : this.name;
    const span = total > PAGE_ROWS ? `${shown.count(start + 1)} to ${shown.count(start + rows.length)} of ` : "";
    status.textContent = total ? `${span}${shown.count(total)} ${noun}${which}.` : `No ${noun} match; Clear shows all.`;
    previous.hidden = next.hidden = total <= PAGE_ROWS;
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= total;
  }
}
