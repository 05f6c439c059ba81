// Fills in a result's facts, tables, downloads and report, wherever the screen's template has put them.
import { call } from "./api.js";
import { element, find, findAll, tag } from "./dom.js";
import * as format from "./format.js";
import { message } from "./message.js";
import { showReport } from "./report.js";
import { Table } from "./table.js";

const PAGE_SIZE = 10;
const NUMBERS = ["count", "money", "rate", "share", "lift", "times", "chance"];
const FORMATS = {
  ...format,
  message,
  segment: (name) => tag(name, name === "rest" ? "" : "good"),
  text: String,
  list: (items) => [items].flat().join(", "),
  addresses: (urls) => urls.map((url) => element("div", { title: url }, format.address(url))),
  sources: (meanings) => Object.entries(meanings).map(([name, text]) => element("p", {}, format.source(name), " ", text)),
  times: (odds) => `${format.rough(odds)}×`,
  total: (amount, { currency }) => `${format.rough(amount)} ${currency ?? ""}`,
  verdict: (verdict) => tag(verdict, verdict === "likely best" ? "good" : ""),
};
const isEmpty = (value) => value == null || value.length === 0;

export async function showResult(job) {
  const { facts, tables, files } = await call("GET", `/api/jobs/${job.id}/result`);
  const address = (name) => `/api/jobs/${job.id}/files/${name}`;
  for (const node of findAll("[data-if]")) node.hidden = !facts[node.dataset.if];
  for (const node of findAll("[data-fact]").filter((node) => node.dataset.fact in facts)) {
    node.replaceChildren(...[FORMATS[node.dataset.format](facts[node.dataset.fact], facts)].flat());
  }
  for (const link of findAll("[data-file]")) {
    const name = link.dataset.file;
    Object.assign(link, { href: address(name), download: name, hidden: !files.includes(name) });
  }
  for (const link of findAll("[data-use]")) link.search = `${link.dataset.use}=${job.id}`;
  for (const section of findAll("[data-table]")) resultTable(section, tables[section.dataset.table]);
  if (files.includes("report.html")) showReport(find("[data-report]"), address("report.html"));
}

export function resultTable(section, { rows, total }) {
  const heads = findAll("th", section).filter((head) => rows.some((row) => !isEmpty(row[head.dataset.key])));
  const columns = heads.map((head) => column(head, rows));
  const table = Object.assign(new Table(section, columns, PAGE_SIZE), { rows });
  if (total > rows.length) table.note = `. The download has all ${format.count(total)}.`;
  const search = find("[type=search]", section);
  search.hidden = rows.length <= PAGE_SIZE;
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    table.filter((row) => heads.some(({ dataset }) => String(row[dataset.key] ?? "").toLowerCase().includes(wanted)));
  };
  table.draw();
  return table;
}

function column({ textContent: label, dataset: { key, format: name } }, rows) {
  if (name === "range") return { label, cell: format.rangeBars(rows), className: "wide" };
  return {
    label: key === "cpc" ? `${label}, ${rows[0].currency}` : label,
    className: NUMBERS.includes(name) ? "number" : name,
    value: ["list", "addresses"].includes(name) ? null : (row) => row[key],
    cell: (row) => (isEmpty(row[key]) ? "" : FORMATS[name](row[key])),
  };
}
