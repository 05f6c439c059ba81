// The plan's keywords: ticking, moving and adding them.
import { addingForm } from "./adding.js";
import { ask, button, element, find, setOptions, tag } from "./dom.js";
import { count, counted, rangeBars, source } from "./format.js";
import { reporting, showTrouble } from "./message.js";
import { Table } from "./table.js";

const PAGE_SIZE = 50;
const PAUSED_FOR = { location: "paused: needs a location", budget: "paused: over the budget", removed: "paused: removed before" };
const UNTICKED = "unticked";
// The plan lists unticked keywords last. Here each stays where it was first seen, under the user's hand.
const places = new Map();

// The saved keywords, as they will be once the pending edits are saved too.
export function keywordRows({ view, pending }) {
  const rows = view.groups.flatMap((group) => group.keywords.map((keyword) => ({ ...keyword, group: group.name })));
  rows.forEach(({ text }) => places.has(text) || places.set(text, places.size));
  const byText = new Map(rows.map((row) => [row.text, row]));
  const change = (texts = [], values) => texts.forEach((text) => Object.assign(byText.get(text) ?? {}, values));
  for (const { untick, tick, move = {} } of pending) {
    change(untick, { left_out: UNTICKED });
    change(tick, { left_out: null });
    Object.entries(move).forEach(([group, keywords]) => change(keywords, { group }));
  }
  return rows.sort((one, other) => places.get(one.text) - places.get(other.text));
}

export function keywordsPanel(plan, money) {
  const edit = reporting((change) => {
    showTrouble(null);
    return plan.edit(change);
  });
  const texts = (rows) => rows.map((row) => row.text);
  const tick = (rows, on) => edit({ [on ? "tick" : "untick"]: texts(rows.filter((row) => !row.is_in_account)) });
  async function move(rows) {
    const group = rows.length && (await chosenGroup(rows));
    if (group) edit({ move: { [group]: texts(rows) } });
  }
  async function setBid(row) {
    const bid = await chosenBid(row);
    if (bid !== undefined) edit({ bids: { [row.text]: bid } });
  }

  let range = null;
  const hasVolumes = keywordRows(plan).some((row) => row.volume != null);
  const number = (label, key, written) => ({
    label, key, className: `number ${key}`, cell: (row) => (row[key] == null ? "" : written(row[key])),
  });
  const table = new Table(find("#keywords"), [
    { label: "Keyword", className: "text", key: "text", cell: (row) => keywordCell(row, tick) },
    { label: "Ad group", key: "group", cell: (row) => groupButton(row, move) },
    ...(hasVolumes ? [number("Searches/month", "volume", count)] : []),
    { label: "Price from", key: "source", cell: (row) => source(row.source), className: "source" },
    number("Likely price", "cpc", money),
    { label: "80% range", className: "wide", cell: (row) => range(row) },
    { ...number("Bid", "bid"), cell: (row) => row.bid > 0 && bidButton(row, money, setBid) },
  ], PAGE_SIZE);

  const [text, group, state] = ["#keyword-filter", "#group-filter", "#state-filter"].map((id) => find(id));
  function showActions() {
    find("#bulk-label").textContent = `All ${count(table.total)}:`;
    find("#group-actions").hidden = !group.value;
  }
  table.keep = (row) =>
    row.text.includes(text.value.trim().toLowerCase()) &&
    ["", row.group].includes(group.value) &&
    ["", row.left_out ? "off" : "on"].includes(state.value);
  text.oninput = group.oninput = state.oninput = () => {
    table.restart();
    showActions();
  };
  find("#tick-all").onclick = () => tick(table.matching(), true);
  find("#untick-all").onclick = () => tick(table.matching(), false);
  find("#move-all").onclick = () => move(table.matching());
  find("#to-add").onclick = () => find("#add-lines").focus();
  addingForm(find("#add"), plan, {
    edit: (name = find("#new-group").value) => (lines) => ({ add: { [name]: lines } }),
    count: () => keywordRows(plan).length,
    summary: (added, accepted) => `Added ${counted(added, "keyword")}.${added < accepted ? " The plan had the rest, or close variants of them." : ""}`,
  });

  return function draw(rows) {
    const groups = plan.view.groups.map(({ name }) => [name, name]);
    setOptions(group, [["", "All ad groups"], ...groups]);
    setOptions(find("#new-group"), groups);
    setOptions(find("#move-group"), groups);
    [table.rows, range] = [rows, rangeBars(rows, money)];
    table.draw();
    showActions();
  };
}

function keywordCell(row, tick) {
  const onchange = (event) => tick([row], event.target.checked);
  const box = element("input", { type: "checkbox", id: `tick ${row.text}`, onchange });
  Object.assign(box, { checked: !row.left_out, disabled: row.is_in_account });
  const remarks = row.left_out ? [row.left_out !== UNTICKED && row.reason] : [
    row.cannot_pay ? "cannot pay" : row.limited_by === "max_cpc" && "capped",
    row.paused && (PAUSED_FOR[row.limited_by] ?? "paused"),
  ];
  const tags = [row.intent !== "buy" && tag(row.intent), ...remarks.map((remark) => remark && tag(remark, "warn"))];
  return element("label", {}, box, element("div", {}, element("span", { className: "words", title: [row.came_from, row.reason].filter(Boolean).join(". ") }, row.text), tags));
}

const groupButton = (row, move) =>
  button(row.group, () => move([row]), {
    id: `group ${row.text}`, className: "group-name", title: row.group, ariaLabel: `${row.group}: move ${row.text}`,
  });

const bidButton = (row, money, setBid) =>
  button(money(row.bid), () => setBid(row), {
    id: `bid ${row.text}`,
    className: row.set_by_you.includes("bid") ? "own-bid" : "",
    ariaLabel: `${money(row.bid)}: change the bid on ${row.text}`,
  });

// An amount, null to leave it to the plan, or undefined to leave it as it is.
async function chosenBid(row) {
  find("#own-bid").value = row.bid;
  find("#own-bid").select(); // so that typing replaces the bid, and is not added to its digits
  const answer = await ask("#bid", `Bid on “${row.text}”`);
  return { own: +find("#own-bid").value, plan: null }[answer];
}

async function chosenGroup(rows) {
  find("#move-group").value = rows[0].group;
  find("#move-name").value = "";
  const answer = await ask("#move", `Move ${rows[1] ? counted(rows.length, "keyword") : `“${rows[0].text}”`}`);
  return answer && (find("#move-name").value.trim() || find("#move-group").value);
}
