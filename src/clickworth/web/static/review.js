// A review's changes: the user ticks those that the import files are to hold.
import { betweenPresses, element, find, setOptions, setText, tag } from "./dom.js";
import { Edited } from "./edits.js";
import { count, counted, money } from "./format.js";
import { reporting } from "./message.js";
import { offerFiles, showResult } from "./result.js";
import { Table } from "./table.js";

const PAGE_SIZE = 25;
const KINDS = {
  exclude: "Add a negative",
  check: "Negative, to check",
  add: "Add a keyword",
  raise: "Raise the bid",
  lower: "Lower the bid",
  pause: "Pause",
  conflict: "Remove a negative",
  duplicate: "Pause a duplicate",
};
const MARKS = { Exact: (text) => `[${text}]`, Phrase: (text) => `"${text}"` };

export async function open(job) {
  const review = new Edited(`/api/reviews/${job.id}`, job.id);
  await Promise.all([review.open(), showResult(job)]);
  const tick = reporting((rows, on) => review.edit({ [on ? "tick" : "untick"]: rows.filter((row) => !row.by_hand).map((row) => row.id) }));
  const table = new Table(find("#changes"), [
    { label: "Keyword or search", key: "text", className: "text", cell: (row) => changeCell(row, tick) },
    { label: "Change", key: "action", cell: (row) => [tag(row.action, row.recommended ? "good" : ""), bids(row)] },
    { label: "Why", className: "list", cell: reasons },
    { label: `Spent ${review.view.currency ?? ""}`, key: "cost", className: "number", cell: (row) => money(row.cost) },
  ], PAGE_SIZE);
  if (!review.view.changes.length) table.empty = "This review proposes no change.";

  const [search, kind] = [find("#changes [type=search]"), find("#changes select")];
  const kinds = Object.entries(KINDS).filter(([name]) => review.view.changes.some((change) => change.kind === name));
  setOptions(kind, [["", "All changes"], ...kinds]);
  table.keep = (row) => ["", row.kind].includes(kind.value) && [row.text, ...row.places].join(" ").toLowerCase().includes(search.value.trim().toLowerCase());
  search.oninput = kind.oninput = () => table.restart();
  find("#tick-all").onclick = () => tick(table.matching(), true);
  find("#untick-all").onclick = () => tick(table.matching(), false);

  review.onchange = betweenPresses(() => {
    table.rows = withPendingTicks(review);
    table.draw();
    const ticked = `${count(table.rows.filter((row) => row.ticked).length)} of ${counted(table.rows.length, "change")} ticked.`;
    setText(find("#saving"), `${ticked} ${review.status()}`);
    find("#saving").className = `small ${review.isOffline ? "wrong" : "muted"}`;
  });
  review.onchange();
  reporting(() => review.resume())();
  const links = review.view.files.map(fileLink);
  find("#files").prepend(...links);
  offerFiles(links, review.view.files, (name) => `${review.path}/files/${name}`, () => review.saved);
}

function withPendingTicks({ view, pending }) {
  const rows = new Map(view.changes.map((change) => [change.id, { ...change, action: KINDS[change.kind] }]));
  for (const { tick = [], untick = [] } of pending) {
    untick.forEach((id) => (rows.get(id).ticked = false));
    tick.forEach((id) => (rows.get(id).ticked = true));
  }
  return [...rows.values()];
}

function changeCell(row, tick) {
  const onchange = (event) => tick([row], event.target.checked);
  const box = element("input", { type: "checkbox", id: row.id, checked: row.ticked, disabled: Boolean(row.by_hand), onchange });
  const places = row.places.slice(0, 2).join(", ") + (row.places[2] ? ` and ${row.places.length - 2} more` : "");
  const words = element("div", {}, (MARKS[row.match] ?? String)(row.text), element("div", { className: "muted small" }, places));
  return element("label", {}, box, words);
}

const bids = ({ bid, new_bid }) => new_bid && element("div", { className: "small" }, bid ? `${money(bid)} → ` : "at ", money(new_bid));

function reasons({ reason, by_hand, searches, search_count }) {
  const others = search_count > searches.length ? ` and ${count(search_count - searches.length)} more` : "";
  const blocked = search_count > 1 && element("details", {}, element("summary", {}, "What it blocks"), searches.join(", "), others);
  return [reason, by_hand && element("div", { className: "caution" }, `Make this one by hand. ${by_hand}`), blocked];
}

function fileLink(name) {
  const platform = name.includes("-") ? `, for ${name[0].toUpperCase()}${name.split("-")[0].slice(1)}` : "";
  const label = name.endsWith("negatives.csv") ? "Ticked negatives" : "Other ticked changes";
  const words = element("span", { className: "muted small" }, "To import in Ads Editor");
  const link = element("a", { className: "card download" }, element("b", {}, label + platform), words);
  link.dataset.file = name;
  return link;
}
