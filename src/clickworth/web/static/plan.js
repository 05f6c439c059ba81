// The plan editor: its figures, budget, tabs and downloads.
import { AdDrafts } from "./ad-drafts.js";
import { adsPanel } from "./ads.js";
import { send } from "./api.js";
import { element, find, findAll, setText } from "./dom.js";
import { EditedPlan } from "./edits.js";
import { count, counted, decimals } from "./format.js";
import { kept } from "./kept.js";
import { keywordRows, keywordsPanel } from "./keywords.js";
import { reporting, showMessages, showTrouble } from "./message.js";
import { showReport } from "./report.js";
import { openTabs } from "./tabs.js";

const SHOWN_ABOVE_THE_REPORT = ["main > .tiles", "main > .notice"];

export async function openPlan(job) {
  const plan = new EditedPlan(job.id);
  await plan.open();
  const [drafts, money] = [new AdDrafts(plan), decimals(plan.view.decimals)];
  const [drawKeywords, drawAd, drawBudget] = [keywordsPanel(plan, money), adsPanel(plan, drafts), budgetField(plan)];
  const saved = () => drafts.saveAll().then(() => plan.saved);
  drafts.onchange = () => {
    drawAd();
    showSaving(plan, drafts);
  };
  plan.onchange = () => {
    const rows = keywordRows(plan);
    showFigures(plan.view, rows, money);
    drawKeywords(rows);
    drawBudget();
    drafts.onchange();
  };
  plan.onchange();
  reporting(() => plan.resume().finally(drafts.saveAll))();

  const address = (name) => `${plan.path}/files/${name}`;
  const report = () => showReport(find("[data-report]"), address("report.html"), SHOWN_ABOVE_THE_REPORT);
  openTabs((name) => name === "report" && saved().then(report));
  for (const link of findAll("[data-file]")) {
    link.hidden = !plan.view.files.includes(link.dataset.file);
    link.href = address(link.dataset.file);
    link.onclick = reporting(async (event) => {
      event.preventDefault();
      await saved();
      await download(link.href, link.dataset.file);
    });
  }
}

// Fetched first, so that a refusal is shown as a message and not saved as the file.
async function download(address, name) {
  const href = URL.createObjectURL(await (await send("GET", address)).blob());
  element("a", { href, download: name }).click();
}

function showFigures({ currency, clicks, proviso, notes }, rows, money) {
  const ticked = rows.filter((row) => !row.left_out);
  const bids = ticked.map((row) => row.bid).filter(Boolean).sort((a, b) => a - b);
  const groups = counted(new Set(ticked.map((row) => row.group)).size, "ad group");
  setText(find("#keyword-count"), count(ticked.length));
  setText(find("#group-count"), `${ticked.length === 1 ? "keyword" : "keywords"} in ${groups}`);
  setText(find("#typical-bid"), bids.length ? money(bids[bids.length >> 1]) : "–");
  setText(find("#clicks"), clicks);
  setText(find("#proviso"), `clicks a day, ${proviso}`);
  findAll(".currency").forEach((node) => setText(node, currency));
  showMessages(find("#checks"), notes);
}

function budgetField(plan) {
  const [input, draft] = [find("#plan-budget"), kept("sessionStorage", `${plan.id}/budget`)];
  const save = reporting(() => {
    draft.set(null);
    showTrouble(null);
    if (input.reportValidity() && +input.value !== current()) return plan.edit({ budget: +input.value });
  });
  const current = () => plan.pending.findLast((edit) => edit.budget)?.budget ?? plan.view.budget;
  // From now on, a note that names the budget leads here, and not to the form for a new plan.
  input.form.dataset.field = "budget";
  input.oninput = () => draft.set(input.value);
  input.onchange = input.onblur = save;
  input.form.onsubmit = (event) => {
    event.preventDefault();
    save();
  };
  if (+draft.get() > 0) {
    input.value = draft.get();
    queueMicrotask(save);
  }
  return () => draft.get() || (input.value = current());
}

function showSaving(plan, drafts) {
  const stuck = drafts.unsaved().filter((draft) => draft.problem).map((draft) => draft.group);
  const isSaving = plan.pending.length || drafts.unsaved().length > stuck.length;
  const [text, tone] = plan.isOffline ? ["clickworth is not answering. Your changes are kept here until it does.", "wrong"]
    : isSaving ? ["Saving…", "muted"]
    : stuck.length ? [`${counted(stuck.length, "ad")} not saved: see Ads`, "wrong"]
    : ["All changes saved", "muted"];
  setText(find("#saving"), text);
  find("#saving").className = `small ${tone}`;
  find("#unsaved-ads").hidden = !stuck.length;
  setText(find("#unsaved-ads"), `The files lack your unfinished changes to the ads of ${stuck.join(", ")}. See Ads.`);
}
