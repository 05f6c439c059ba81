// The bidder's day, kept fresh.
import { keepFetching } from "./api.js";
import { element, find, findAll, tag } from "./dom.js";
import { count, money, rate } from "./format.js";
import { showTrouble } from "./message.js";
import { liveTable } from "./result.js";

// Spend is on pace while it is within this share of the budget from the pace.
const LEEWAY = 0.1;
const NEARLY_ALL = 0.98;
const SETTING = /(\w+_\w+|(?<=in |without )(?:countries|rates|deals|categories))/;
let table = null;

keepFetching(["/bids/report?days=30", "/bids/report?days=1&reasons=true"], showTrouble, (days, reasons) => {
  const rows = days.map((day) => ({ ...day, win_rate: day.bids ? day.wins / day.bids : null }));
  const cards = rows
    .filter(({ day }) => day === rows[0].day)
    .map((today) => card(today, reasons.filter(({ campaign }) => campaign === today.campaign)));
  find("#campaigns").replaceChildren(...cards);
  find("#days").hidden = !rows.some((row) => row.bids);
  if (find("#days").hidden) return;
  table ??= liveTable(find("#days"), rows);
  table.rows = rows;
  table.draw();
});

function standing({ offers, spend, pace, budget }) {
  if (!offers) return tag("no auctions yet today", "warn");
  if (spend >= NEARLY_ALL * budget) return tag("budget spent");
  if (Math.abs(spend - pace) <= LEEWAY * budget) return tag("on pace", "good");
  return tag(spend > pace ? "ahead of pace" : "behind pace", "warn");
}

function card(today, reasons) {
  const node = find("#campaign").content.cloneNode(true);
  const amount = (value) => `${money(value)} ${today.currency}`;
  const shown = {
    campaign: today.campaign,
    standing: standing(today),
    spend: money(today.spend),
    budget: amount(today.budget),
    pace: amount(today.pace),
    held: today.held ? `${amount(today.held)} more is held for bids that await an answer.` : "",
    win_rate: today.bids ? rate(today.win_rate) : "–",
    cpm: today.cpm == null ? "–" : money(today.cpm),
    reasons: reasons.length ? reasons.map((reason) => reasonRow(reason, today.offers)) : noReasons(today),
  };
  for (const part of findAll("[data-show]", node)) {
    part.append(...[shown[part.dataset.show] ?? count(today[part.dataset.show])].flat());
  }
  const ofBudget = (value) => `${Math.min((100 * value) / today.budget, 100)}%`;
  find(".pace i", node).style.width = ofBudget(today.spend);
  find(".pace b", node).style.left = ofBudget(today.pace);
  return node;
}

const noReasons = ({ offers }) =>
  offers ? "It bid for every slot." : "No exchange has offered a slot. Check that yours sends its auctions to /openrtb.";

function reasonRow({ count: slots, meaning }, offers) {
  const bar = element("meter", { value: slots / offers, ariaHidden: "true" });
  const words = meaning.split(SETTING).map((part, place) => (place % 2 ? element("code", {}, part) : part));
  const figure = element("span", { className: "number" }, `${count(slots)} · ${rate(slots / offers)}`);
  return element("div", {}, element("p", {}, words), bar, figure);
}
