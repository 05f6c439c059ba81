// The plan's negatives: removing them, accepting suggestions, and adding more.
import { addingForm } from "./adding.js";
import { button, element, find, tag } from "./dom.js";
import { counted } from "./format.js";
import { reporting } from "./message.js";
import { Table } from "./table.js";

const PAGE_SIZE = 25;

export function negativesPanel(plan) {
  const action = (label, name, { text }) =>
    button(label, reporting(() => plan.edit({ [name]: [text] })), { id: `${name} ${text}`, className: "quiet", ariaLabel: `${label} ${text}` });
  const actions = (row) => [row.state === "suggested" && action("Use", "add_negatives", row), action("Remove", "delete_negatives", row)];
  const table = new Table(find("#negatives"), [
    { label: "Negative", key: "text", className: "text", cell: (row) => row.text },
    { label: "State", key: "state", cell: (row) => tag(row.state, row.state === "imported" ? "good" : "warn") },
    { label: "Why", className: "list", cell: (row) => [row.reason, row.blocks && element("div", {}, `It blocks “${row.blocks}”.`)] },
    { label: "Change", className: "number", cell: actions },
  ], PAGE_SIZE);
  const search = find("#negatives [type=search]");
  table.keep = (row) => row.text.includes(search.value.trim().toLowerCase());
  search.oninput = () => table.restart();
  addingForm(find("#add-negatives"), plan, {
    edit: () => (lines) => ({ add_negatives: lines }),
    count: () => plan.view.negatives.filter(({ state }) => state !== "suggested").length,
    summary: (added) => `Added ${counted(added, "negative")}.`,
  });
  return function draw() {
    table.rows = plan.view.negatives;
    table.draw();
  };
}
