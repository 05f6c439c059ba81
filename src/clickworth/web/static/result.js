// Fills in a result's facts, tables, downloads and report, wherever the screen's template has put them.
import { call, download } from "./api.js";
import { element, find, findAll, tag } from "./dom.js";
import * as format from "./format.js";
import { message, reporting } from "./message.js";
import { showReport } from "./report.js";
import { stored } from "./storage.js";
import { ServerTable, Table } from "./table.js";

const [PAGE_SIZE, SAMPLE_SIZE, TESTS_ADVISED] = [10, 200, 20];
const NUMBERS = ["count", "money", "rate", "share", "lift", "times", "chance"];
const FORMATS = {
  ...format,
  message,
  advice,
  paragraphs: (texts) => [texts].flat().flatMap((text) => text.split("\n")).map((line) => element("p", {}, message(line))),
  segment: (name) => tag(name, name === "rest" ? "" : "good"),
  text: String,
  list: (items) => items.replaceAll("; ", ", "),
  addresses: (pages) => pages.split("; ").map((page) => element("div", { title: page }, format.address(page))),
  sources: (meanings) => Object.entries(meanings).map(([name, text]) => element("p", {}, format.source(name), " ", text)),
  times: (odds) => `${format.rough(odds)}×`,
  total: (amount, { currency }) => `${format.rough(amount)} ${currency ?? ""}`,
  verdict: (verdict) => tag(verdict, verdict === "likely best" ? "good" : ""),
};
const isBlank = (value) => value == null || value.length === 0;

function advice(tests) {
  const shown = tests.slice(0, TESTS_ADVISED).flatMap((test) => [
    element("p", { className: "lead" }, tag(test.stop ? "stop" : test.verdict, test.stop ? "good" : "warn"), " ", tests[1] && `${test.test_id}: `, test.advice),
    ...test.warnings.map((warning) => element("p", { className: "caution" }, warning)),
  ]);
  return [...shown, ...(tests[TESTS_ADVISED] ? [element("p", {}, "The other tests are below, and in the figures.")] : [])];
}

export async function showResult(job) {
  const { facts, files } = await call("GET", `/api/jobs/${job.id}/result`);
  const address = (name) => `/api/jobs/${job.id}/files/${name}`;
  for (const node of findAll("[data-if]")) node.hidden = !facts[node.dataset.if] || isBlank(facts[node.dataset.if]);
  for (const node of findAll("[data-unless]")) node.hidden = Boolean(facts[node.dataset.unless]);
  for (const node of findAll("[data-fact]").filter((node) => node.dataset.fact in facts)) {
    node.replaceChildren(...[FORMATS[node.dataset.format](facts[node.dataset.fact], facts)].flat());
  }
  offerFiles(findAll("[data-file]"), files, address);
  for (const link of findAll("[data-use]")) link.onclick = () => handOver(job, link);
  await Promise.all(findAll("[data-table]").map((section) => storedTable(section, job)));
  if (files.includes("report.html")) showReport(address("report.html"));
}

// `saved` resolves once the files hold the user's last edit.
export function offerFiles(links, files, address, saved = () => {}) {
  for (const link of links) {
    Object.assign(link, { href: address(link.dataset.file), hidden: !files.includes(link.dataset.file) });
    link.onclick = reporting(async (event) => {
      event.preventDefault();
      await saved();
      await download(link.href, link.dataset.file);
    });
  }
}

function handOver(job, { pathname, dataset: { use, copied = "" } }) {
  const request = Object.fromEntries(copied.split(" ").map((name) => [name, job.request[name] ?? null]));
  stored("sessionStorage", `for${pathname}`).set({ request: { ...request, ...(use && { [use]: job.id }) }, uploads: job.uploads });
}

async function storedTable(section, job) {
  const [name, search] = [section.dataset.table, find("[type=search]", section)];
  const path = `/api/jobs/${job.id}/tables/${name}`;
  const { rows, total } = await call("GET", `${path}?limit=${SAMPLE_SIZE}`);
  const table = Object.assign(new ServerTable(section, columns(section, rows), PAGE_SIZE), { path });
  search.hidden = total <= PAGE_SIZE;
  search.oninput = () => Object.assign(table, { filter: search.value }).restart();
  find("[data-download]", section).onclick = reporting(() => download(`${path}/csv?${table.query()}`, `${name}.csv`));
  table.show(rows.slice(0, PAGE_SIZE), total);
}

// For rows that the browser has, and that may be replaced.
export function liveTable(section, rows) {
  const [table, search] = [new Table(section, columns(section, rows), PAGE_SIZE), find("[type=search]", section)];
  const wanted = () => search.value.trim().toLowerCase();
  table.keep = (row) => table.columns.some(({ key }) => String(row[key] ?? "").toLowerCase().includes(wanted()));
  search.oninput = () => table.restart();
  return table;
}

function columns(section, rows) {
  const heads = findAll("th", section).filter((head) => rows.some((row) => !isBlank(row[head.dataset.key])));
  return heads.map(({ textContent: label, dataset: { key, format: name } }) => {
    if (name === "range") return { label, cell: (row, shown) => format.rangeBars(shown)(row), className: "wide" };
    return {
      label: key === "cpc" ? `${label}, ${rows[0].currency}` : label,
      className: NUMBERS.includes(name) ? "number" : name,
      key: ["list", "addresses"].includes(name) ? null : key,
      cell: (row) => (isBlank(row[key]) ? "" : FORMATS[name](row[key])),
    };
  });
}
