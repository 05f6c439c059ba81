// Tables that sort, filter and turn pages. Only one page is ever drawn, so long ones stay brisk.
import { call } from "./api.js";
import { button, element, find, setText } from "./dom.js";
import { count } from "./format.js";
import { showTrouble } from "./message.js";

const collator = new Intl.Collator("en", { numeric: true });

// Its rows are in the browser. A column has a `label`, `cell(row)`, and perhaps a `className` and a `key` to sort by.
export class Table {
  rows = [];
  keep = () => true;
  order = null;
  page = 0;
  empty = "Nothing matches. Clear the filter to see everything.";

  constructor(section, columns, pageSize) {
    Object.assign(this, { columns, pageSize, body: find("tbody", section) });
    this.heads = columns.map((column) => {
      const label = column.key ? button(column.label, () => this.#sortBy(column), { className: "sort" }) : column.label;
      return element("th", { scope: "col", className: column.className ?? "" }, label);
    });
    find("thead", section).replaceChildren(element("tr", {}, this.heads));
    this.status = element("span", { role: "status", className: "muted small" });
    this.turners = [button("Previous", () => this.#turn(-1)), button("Next", () => this.#turn(1))];
    find(".pager", section).replaceChildren(this.status, ...this.turners);
  }

  restart() {
    this.page = 0;
    this.draw();
  }

  matching() {
    const rows = this.rows.filter(this.keep);
    if (!this.order) return rows;
    const { key, descending } = this.order;
    return rows.sort(({ [key]: a }, { [key]: b }) => {
      if (a == null || b == null) return (a == null) - (b == null);
      return (descending ? -1 : 1) * (typeof a === "string" ? collator.compare(a, b) : a - b);
    });
  }

  draw() {
    const rows = this.matching();
    this.page = Math.min(this.page, this.#lastPage(rows.length));
    this.show(rows.slice(this.page * this.pageSize).slice(0, this.pageSize), rows.length);
  }

  show(rows, total) {
    const focused = this.body.contains(document.activeElement) && document.activeElement.id;
    this.body.replaceChildren(...rows.map((row) => element("tr", {}, this.columns.map((column) => cell(column, row, rows)))));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    const first = this.page * this.pageSize;
    this.total = total;
    setText(this.status, total ? `${count(first + 1)}–${count(first + rows.length)} of ${count(total)}` : this.empty);
    this.turners.forEach((turner, place) => {
      turner.hidden = !this.#lastPage(total);
      turner.ariaDisabled = this.page === (place ? this.#lastPage(total) : 0);
    });
  }

  #lastPage(total) {
    return Math.max(Math.ceil(total / this.pageSize) - 1, 0);
  }

  #turn(pages) {
    this.page = Math.min(Math.max(this.page + pages, 0), this.#lastPage(this.total));
    this.draw();
  }

  #sortBy(column) {
    const descending = this.order?.key === column.key ? !this.order.descending : Boolean(column.className?.includes("number"));
    this.order = { key: column.key, descending };
    const direction = descending ? "descending" : "ascending";
    this.heads.forEach((head, place) => (head.ariaSort = this.columns[place] === column ? direction : null));
    this.restart();
  }
}

// Its rows are at the server's `path`, which filters and sorts all of them.
export class ServerTable extends Table {
  path = "";
  filter = "";
  #isFetching = false;

  query = (more) => new URLSearchParams({ filter: this.filter, ...(this.order && { sort: this.order.key, descending: this.order.descending }), ...more });

  // One request at a time, and another if the user has asked for something else meanwhile.
  async draw() {
    const address = () => `${this.path}?${this.query({ offset: this.page * this.pageSize, limit: this.pageSize })}`;
    if (this.#isFetching) return;
    this.#isFetching = true;
    try {
      for (let asked = null; asked !== address(); ) {
        const { rows, total } = await call("GET", (asked = address()));
        if (asked === address()) this.show(rows, total);
      }
    } catch (error) {
      showTrouble(error.message);
    } finally {
      this.#isFetching = false;
    }
  }
}

function cell(column, row, rows) {
  const node = element("td", { className: column.className ?? "" }, column.cell(row, rows));
  // On a phone a row is a card, and each cell shows its own label.
  node.dataset.label = column.label;
  return node;
}
