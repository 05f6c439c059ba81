// The plan's budget, settings and assets: forms that save themselves as each field is left.
import { find } from "./dom.js";
import { fieldsOf } from "./fields.js";
import { message } from "./message.js";
import { stored } from "./storage.js";

const isSame = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);

// `saved()` gives the fields' values in the plan, and `edit(changes)` the edit that changes some of them.
// What is typed stays in the browser until the plan has accepted it. A refusal is shown until it is put right.
class SavingForm {
  problem = null;
  #sent = null;

  constructor(node, label, plan, saved, edit) {
    Object.assign(this, { node, label, plan, saved, edit, fields: fieldsOf(node) });
    this.store = stored("localStorage", `${plan.id}/forms/${node.id}`);
    this.changes = this.store.get() ?? {};
    for (const { name, node, get, set } of this.fields) {
      set(name in this.changes ? this.changes[name] : saved()[name]);
      node.oninput = () => this.#setChanges({ ...this.changes, [name]: get() });
    }
    node.onchange = () => this.save();
    node.onsubmit = (event) => event.preventDefault();
    node.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input") && this.save());
    find(".refusal button", node).onclick = () => this.#conclude(null, {});
  }

  isChanged = () => Object.keys(this.changes).length > 0;

  async save() {
    const sent = this.changes;
    if (!this.isChanged() || sent === this.#sent) return;
    this.#sent = sent;
    try {
      if (!this.node.checkValidity()) throw new Error(find(":invalid:not(fieldset)", this.node).validationMessage);
      this.fields.forEach((field) => field.ready?.());
      await this.plan.edit(this.edit(sent));
      const typedSince = Object.entries(this.changes).filter(([name, value]) => !(name in sent) || !isSame(value, sent[name]));
      this.#conclude(null, Object.fromEntries(typedSince));
    } catch (error) {
      this.#conclude(error.message, this.changes);
    }
  }

  draw() {
    const saved = this.saved();
    for (const { name, get, set } of this.fields) if (!(name in this.changes) && !isSame(get(), saved[name])) set(saved[name]);
    const box = find(".refusal", this.node);
    box.hidden = !this.problem;
    if (this.problem !== box.problem) find("p", box).replaceChildren(...message(`Not saved. ${(box.problem = this.problem)}`));
  }

  #conclude(problem, changes) {
    [this.problem, this.#sent] = [problem, null];
    this.#setChanges(changes);
  }

  #setChanges(changes) {
    this.changes = changes;
    this.store.set(this.isChanged() ? changes : null);
    this.plan.onchange();
  }
}

// What the user has chosen, under the names of the options of a new plan.
export function ownChoices({ settings, own_settings, locations, own_locations, lists }) {
  const own = Object.entries(settings).map(([name, value]) => [name, own_settings.includes(name) ? value : null]);
  return { ...Object.fromEntries(own), ...lists, location: own_locations ? locations : [] };
}

function settingsEdit({ name, location, ...settings }, { own_locations }) {
  const hasNoPlace = location?.length === 0;
  if (name === null || (hasNoPlace && own_locations)) throw new Error("A campaign needs a name and at least one place.");
  return { name, location: hasNoPlace ? null : location, settings };
}

const assetValues = ({ sitelinks, callouts, snippet, call }) => ({
  sitelinks: sitelinks.map(({ text, url, lines: [first, second] }) => ({ text, url, first, second })),
  callouts,
  snippet_header: snippet?.header,
  snippet_values: snippet?.values ?? [],
  call_number: call?.number,
  call_country: call?.country,
});

function assets({ sitelinks, callouts, snippet_header: header, snippet_values: values, call_number: number, call_country: country }) {
  if (values.length && !header) throw new Error("`snippet_values` need a `snippet_header`.");
  if (number && !country) throw new Error("`call_number` needs `call_country`.");
  if (header && !values.length) throw new Error("`snippet_header` needs `snippet_values`. For no snippet, empty both.");
  if (country && !number) throw new Error("`call_country` needs a `call_number`. For no call button, empty both.");
  return {
    sitelinks: sitelinks.map(({ text, url, first, second }) => ({ text, url, lines: [first, second].filter(Boolean) })),
    callouts,
    snippet: header ? { header, values } : null,
    call: number ? { number, country: country.toUpperCase() } : null,
  };
}

export function savingForms(plan) {
  const settings = () => ({ ...ownChoices(plan.view), name: plan.view.name });
  // The plan's own guess is not filled in: typing that same place confirms it, and runs what was paused for one.
  find("#set-location").placeholder = plan.view.locations.join("\n");
  const savedAssets = () => assetValues(plan.view.assets);
  return [
    new SavingForm(find("#budget-form"), "the budget", plan, () => ({ budget: plan.view.budget }), (changes) => changes),
    new SavingForm(find("#settings-form"), "Settings", plan, settings, (changes) => settingsEdit(changes, plan.view)),
    new SavingForm(find("#assets-form"), "Assets", plan, savedAssets, (changes) => ({ assets: assets({ ...savedAssets(), ...changes }) })),
  ];
}
