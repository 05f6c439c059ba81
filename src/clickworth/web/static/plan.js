// The plan editor: its figures, panels and downloads.
import { AdDrafts } from "./ad-drafts.js";
import { adsPanel } from "./ads.js";
import { betweenPresses, find, findAll, setText } from "./dom.js";
import { Edited } from "./edits.js";
import { count, counted, decimals } from "./format.js";
import { groupActions } from "./groups.js";
import { keywordRows, keywordsPanel } from "./keywords.js";
import { reporting, showMessages } from "./message.js";
import { negativesPanel } from "./negatives.js";
import { showReport } from "./report.js";
import { offerFiles } from "./result.js";
import { ownChoices, savingForms } from "./settings.js";
import { openTabs } from "./tabs.js";

export async function open(job, form) {
  const plan = new Edited(`/api/plans/${job.id}`, job.id);
  await plan.open();
  const [drafts, forms, money] = [new AdDrafts(plan), savingForms(plan), decimals(plan.view.decimals)];
  const panels = [keywordsPanel(plan, money), adsPanel(plan, drafts), negativesPanel(plan), followedBy(form, plan)];
  groupActions(plan, drafts, find("#keywords"), find("#group-filter"));
  groupActions(plan, drafts, find("#ads-panel"), find("#ad-group"));
  const saveAll = () => Promise.all([drafts.saveAll(), ...forms.map((each) => each.save())]);
  const saved = (form.saved = () => saveAll().then(() => plan.saved));
  plan.onchange = drafts.onchange = betweenPresses(() =>
    holdingStill(() => {
      const rows = keywordRows(plan);
      showFigures(plan.view, rows, money);
      panels.forEach((draw) => draw(rows));
      forms.forEach((each) => each.draw());
      showSaving(plan, drafts, forms);
    }),
  );
  plan.onchange();
  reporting(() => plan.resume().finally(saveAll))();

  const address = (name) => `${plan.path}/files/${name}`;
  // Asking for the plan first opens the sign-in dialog if need be, which a frame cannot.
  openTabs(reporting((name) => name === "report" && saved().then(() => plan.refresh()).then(() => showReport(address("report.html")))));
  offerFiles(findAll("[data-file]"), plan.view.files, address, saved);
}

// Notes above the panel come and go as the plan changes. The row under the pointer must not move with them.
function holdingStill(draw) {
  const panel = find("[role=tabpanel]:hover");
  const before = panel?.getBoundingClientRect().top;
  draw();
  if (panel) scrollBy(0, panel.getBoundingClientRect().top - before);
}

// Keeps the form for planning again in step with the choices that are made in the editor.
function followedBy(form, plan) {
  let before = {};
  form.update({ earlier_plan: plan.id });
  return function draw() {
    const now = ownChoices(plan.view);
    const changed = Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
    if (changed.length) form.update(Object.fromEntries(changed));
    before = now;
  };
}

function showFigures({ currency, clicks, proviso, notes, locations, strategy }, rows, money) {
  const ticked = rows.filter((row) => !row.left_out);
  const bids = ticked.map((row) => row.bid).filter(Boolean).sort((a, b) => a - b);
  const groups = counted(new Set(ticked.map((row) => row.group)).size, "ad group");
  setText(find("#keyword-count"), count(ticked.length));
  setText(find("#group-count"), `${ticked.length === 1 ? "keyword" : "keywords"} in ${groups}`);
  setText(find("#typical-bid"), bids.length ? money(bids[bids.length >> 1]) : "–");
  setText(find("#clicks"), clicks);
  setText(find("#proviso"), `clicks a day, ${proviso}`);
  setText(find("#targeting"), `${locations.slice(0, 3).join("; ")}${locations[3] ? " and more" : ""} · ${strategy}`);
  findAll(".currency").forEach((node) => setText(node, currency));
  showMessages(find("#checks"), notes);
}

function showSaving(plan, drafts, forms) {
  const stuckAds = drafts.unsaved().filter((draft) => draft.problem).map((draft) => `the ad of ${draft.group}`);
  const stuck = [...stuckAds, ...forms.filter((form) => form.problem).map((form) => form.label)].join(", ");
  const isBusy = plan.isOffline || plan.pending.length;
  const isTyping = drafts.unsaved().length > stuckAds.length || forms.some((form) => form.isChanged() && !form.problem);
  setText(find("#saving"), isBusy ? plan.status() : stuck ? `Not saved: ${stuck}` : isTyping ? "Editing…" : plan.status());
  find("#saving").className = `small ${plan.isOffline || (stuck && !isBusy) ? "wrong" : "muted"}`;
  find("#unsaved-ads").hidden = !stuck;
  setText(find("#unsaved-ads"), `The files lack your unfinished changes to ${stuck}.`);
}
