// A table that sorts, filters and turns pages. Only one page is ever drawn, so long ones stay brisk.
import { button, element, find, setText } from "./dom.js";
import { count } from "./format.js";

const collator = new Intl.Collator("en", { numeric: true });

// A column has a `label`, `value(row)` to sort by, `cell(row)`, and perhaps a `className`.
export class Table {
  rows = [];
  keep = () => true;
  note = "";
  #order = null;
  #page = 0;

  constructor(section, columns, pageSize) {
    Object.assign(this, { columns, pageSize, body: find("tbody", section) });
    this.heads = columns.map((column) => {
      const label = column.value ? button(column.label, () => this.#sortBy(column), { className: "sort" }) : column.label;
      return element("th", { scope: "col", className: column.className ?? "" }, label);
    });
    find("thead", section).replaceChildren(element("tr", {}, this.heads));
    this.status = element("span", { role: "status", className: "muted small" });
    this.turners = [button("Previous", () => this.#turn(-1)), button("Next", () => this.#turn(1))];
    find(".pager", section).replaceChildren(this.status, ...this.turners);
  }

  filter(keep) {
    [this.keep, this.#page] = [keep, 0];
    this.draw();
  }

  matching() {
    const rows = this.rows.filter(this.keep);
    if (!this.#order) return rows;
    const { column, sign } = this.#order;
    return rows.sort((one, other) => {
      const [a, b] = [column.value(one), column.value(other)];
      if (a == null || b == null) return (a == null) - (b == null);
      return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
    });
  }

  draw() {
    const rows = this.matching();
    const last = Math.max(Math.ceil(rows.length / this.pageSize) - 1, 0);
    this.#page = Math.min(this.#page, last);
    const first = this.#page * this.pageSize;
    const shown = rows.slice(first, first + this.pageSize);
    const focused = this.body.contains(document.activeElement) && document.activeElement.id;
    this.body.replaceChildren(...shown.map((row) => element("tr", {}, this.columns.map((column) => cell(column, row)))));
    if (focused) document.getElementById(focused)?.focus();
    const span = `${count(first + 1)}–${count(first + shown.length)} of ${count(rows.length)}${this.note}`;
    setText(this.status, rows.length ? span : "Nothing matches. Clear the filter to see everything.");
    this.turners.forEach((turner, place) => {
      turner.hidden = !last;
      turner.ariaDisabled = this.#page === (place ? last : 0);
    });
  }

  #turn(pages) {
    this.#page = Math.max(this.#page + pages, 0);
    this.draw();
  }

  #sortBy(column) {
    const firstSign = column.className?.includes("number") ? -1 : 1;
    this.#order = { column, sign: this.#order?.column === column ? -this.#order.sign : firstSign };
    const direction = this.#order.sign > 0 ? "ascending" : "descending";
    this.heads.forEach((head, place) => (head.ariaSort = this.columns[place] === column ? direction : null));
    this.filter(this.keep);
  }
}

function cell(column, row) {
  const node = element("td", { className: column.className ?? "" }, column.cell(row));
  // On a phone a row is a card, and each cell shows its own label.
  if (typeof column.label === "string") node.dataset.label = column.label;
  return node;
}
