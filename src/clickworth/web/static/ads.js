// Editing an ad group's ad, with live counts and a preview.
import { filled, isSame, width } from "./ad-drafts.js";
import { element, find, findAll, setOptions, setText } from "./dom.js";
import { stored } from "./storage.js";
import { Table } from "./table.js";

const NAMES = { headlines: "Headline", descriptions: "Description", paths: "Display path" };
const [KEYWORDS_NAMED, DROPPED_SHOWN] = [8, 10];

export function adsPanel(plan, drafts) {
  const [chooser, box, limits] = [find("#ad-group"), find("#ad-texts"), plan.view.ad_limits];
  const opened = stored("sessionStorage", `${plan.id}/ad-group`);
  const inputs = (part) => findAll(`[data-part=${part}]`, box);
  const address = element("input", { id: "ad-address", inputMode: "url", spellcheck: false });
  box.append(
    ...Object.entries(limits).map(([part, limit]) => partFields(part, limit)),
    element("div", { className: "field" }, element("label", { className: "label", htmlFor: address.id }, "Leads to"), address),
  );
  // The saved ad that the fields were filled from, or have been saved as.
  let shown = null;

  function typed() {
    const parts = Object.keys(limits).map((part) => [part, inputs(part).map((input) => input.value)]);
    return { ...Object.fromEntries(parts), final_url: address.value };
  }

  function load() {
    const ad = drafts.get(chooser.value)?.ad ?? drafts.savedAd(chooser.value);
    for (const part in limits) inputs(part).forEach((input, place) => (input.value = ad[part][place] ?? ""));
    [address.value, shown] = [ad.final_url, drafts.savedAd(chooser.value)];
  }

  function draw() {
    const label = (name) => (drafts.get(name)?.problem ? `${name} (not saved)` : name);
    const [before, { groups }] = [chooser.value, plan.view];
    setOptions(chooser, groups.map(({ name }) => [name, label(name)]));
    if (!before) chooser.selectedIndex = Math.max(groups.findIndex(({ name }) => name === opened.get()), 0);
    const [draft, saved] = [drafts.get(chooser.value), drafts.savedAd(chooser.value)];
    // Our own save must not tidy the text under the cursor, but another tab's must show.
    if (chooser.value !== before || (!draft && !isSame(saved, typed()))) load();
    else if (!draft) shown = saved;
    for (const part in limits) showCounts(inputs(part), limits[part]);
    showBacking([...inputs("headlines"), ...inputs("descriptions")], plan.view.backing);
    showPreview(typed(), groups[chooser.selectedIndex]);
    showProblem(draft);
  }

  box.oninput = () => drafts.type(chooser.value, typed(), shown);
  chooser.oninput = () => {
    opened.set(chooser.value);
    load();
    draw();
  };
  find("#keep-mine").onclick = () => drafts.overrule(chooser.value).then(() => chooser.focus());
  find("#discard").onclick = () => {
    drafts.discard(chooser.value);
    chooser.focus();
  };
  showDropped(plan.view.dropped);
  return draw;
}

function showDropped(rows) {
  const columns = [["Text", "text", "text"], ["Kind", "kind"], ["Why", "reason", "list"]];
  const table = new Table(find("#dropped"), columns.map(([label, key, className]) => ({ label, key, className, cell: (row) => row[key] })), DROPPED_SHOWN);
  Object.assign(table, { rows }).draw();
  find("#dropped").hidden = !rows.length;
}

// Under each line, the page's text that backs it.
function showBacking(inputs, backing) {
  for (const input of inputs) {
    const text = input.value.trim();
    const quotes = Object.hasOwn(backing, text) ? backing[text] : [];
    const isQuote = quotes.some((quote) => quote.toLowerCase() === text.toLowerCase());
    const said = isQuote ? "The page's own words." : quotes.length ? `The page says: “${quotes.join("” “")}”` : "";
    setText(Object.assign(input.parentNode.lastChild, { title: said }), said);
  }
}

function partFields(part, { fewest, most }) {
  const lines = Array.from({ length: most }, (_, place) => {
    const counter = element("span", { id: `${part}-${place}-count` });
    const input = element(part === "descriptions" ? "textarea" : "input", { ariaLabel: `${NAMES[part]} ${place + 1}` });
    input.dataset.part = part;
    input.placeholder = `Add a ${NAMES[part].toLowerCase()}`;
    input.onkeydown = (event) => event.key !== "Enter" || event.isComposing;
    input.setAttribute("aria-describedby", counter.id);
    return element("div", { className: "counted" }, input, counter, element("p", { className: "hint backing" }));
  });
  const range = element("span", { className: "muted" }, fewest ? ` ${fewest} to ${most}` : " optional");
  const legend = element("legend", { className: "label" }, `${NAMES[part]}s`, range);
  return element("fieldset", { className: "field" }, legend, element("div", { className: part }, lines));
}

// One empty field is offered after the last that is filled.
function showCounts(inputs, limit) {
  const last = inputs.findLastIndex((input) => input.value);
  inputs.forEach((input, place) => {
    input.parentNode.hidden = place > last + 1 && place >= limit.fewest && input !== document.activeElement;
    input.ariaInvalid = width(input.value) > limit.width;
    setText(input.nextSibling, `${width(input.value)}/${limit.width}`);
  });
}

function showPreview(ad, group) {
  const host = ad.final_url.replace(/^\w+:\/\//, "").split(/[/?#]/)[0];
  find(".ad .address").replaceChildren(element("b", {}, "Sponsored"), ` · ${[host, ...filled(ad.paths)].join("/")}`);
  setText(find(".ad .headline"), filled(ad.headlines).slice(0, 3).join(" | "));
  setText(find(".ad .description"), filled(ad.descriptions).slice(0, 2).join(" "));
  const searches = group.keywords.filter((keyword) => !keyword.left_out).map((keyword) => keyword.text);
  const named = `${searches.slice(0, KEYWORDS_NAMED).join(", ")}${searches[KEYWORDS_NAMED] ? " and more" : ""}`;
  setText(find("#ad-keywords"), searches.length ? `Shown for: ${named}.` : "No keyword of this group is ticked.");
}

function showProblem(draft) {
  find("#ad-problem").hidden = !draft?.problem;
  find("#keep-mine").hidden = !draft?.clashes;
  setText(find("#ad-problem p"), draft?.problem ? `Not saved yet. ${draft.problem}` : "");
}
