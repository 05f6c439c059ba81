// Ads as they are being typed. A draft is saved once it is fit to run, and until then the browser keeps it.
import { stored, storedUnder } from "./storage.js";

const QUIET_SECONDS = 0.6;
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/gu;
const INSERTION = /\{keyword:([^{}]*)\}/gi;

// As the platforms count: Chinese, Japanese and Korean characters twice, and {KeyWord:Desks} as its default.
export const width = (text) => [...text.trim().replace(INSERTION, "$1").replace(WIDE, "..")].length;
export const filled = (texts) => texts.map((text) => text.trim()).filter(Boolean);
const tidy = (ad) => Object.values(ad).map((part) => filled([part].flat()).map((text) => text.replace(/\s+/g, " ")));
export const isSame = (one, other) => JSON.stringify(tidy(one)) === JSON.stringify(tidy(other));

export class AdDrafts {
  // By group: `ad` as typed, `was` as it was saved when typing began, the last ad `sent` since, and any `problem`.
  #drafts = new Map();
  #timers = new Map();
  #saving = new Set();
  onchange = () => {};

  constructor(plan) {
    this.plan = plan;
    for (const store of storedUnder("localStorage", `${plan.id}/ads/`)) this.#drafts.set(store.get().group, store.get());
  }

  get = (group) => this.#drafts.get(group);
  savedAd = (group) => this.plan.view.groups.find(({ name }) => name === group)?.ad;
  unsaved = () => [...this.#drafts.values()].filter(({ group }) => this.savedAd(group));

  type(group, ad, shown) {
    const { was = shown, sent } = this.get(group) ?? {};
    this.#set(group, { group, was, sent, ad, problem: this.#problem(ad) });
    clearTimeout(this.#timers.get(group));
    this.#timers.set(group, setTimeout(() => this.#save(group), 1000 * QUIET_SECONDS));
  }

  discard = (group) => this.#set(group, null);

  move(group, name) {
    if (this.get(group)) this.#set(name, { ...this.get(group), group: name });
    this.discard(group);
  }

  overrule(group) {
    this.#set(group, { group, ad: this.get(group).ad, was: null });
    return this.#save(group);
  }

  saveAll = () => Promise.all(this.unsaved().map(({ group }) => this.#save(group)));

  async #save(group) {
    // One at a time, so that each save knows the ad that the one before it left.
    while (this.#saving.has(group)) await this.plan.saved.then(() => new Promise((resume) => setTimeout(resume)));
    let draft = this.get(group);
    if (!draft || draft.problem) return;
    // A save whose answer never came may have arrived. It is no one else's change.
    const was = draft.sent && isSame(draft.sent, this.savedAd(group)) ? this.savedAd(group) : draft.was;
    const { headlines, descriptions, paths, final_url } = draft.ad;
    const ad = { headlines: filled(headlines), descriptions: filled(descriptions), paths: filled(paths), final_url };
    this.#set(group, (draft = { ...draft, was, sent: ad }));
    this.#saving.add(group);
    try {
      await this.plan.edit({ ads: { [group]: { ad, was } } });
      const newer = this.get(group);
      this.#set(group, newer && newer !== draft ? { ...newer, was: this.savedAd(group) } : null);
    } catch (error) {
      if (this.get(group) === draft) this.#set(group, { ...draft, problem: error.message, clashes: error.status === 409 });
    } finally {
      this.#saving.delete(group);
    }
  }

  #problem(ad) {
    for (const [part, { width: most, fewest }] of Object.entries(this.plan.view.ad_limits)) {
      if (ad[part].some((text) => width(text) > most)) return `Shorten the ${part} to ${most} characters.`;
      if (filled(ad[part]).length < fewest) return `An ad needs at least ${fewest} ${part}. Add some.`;
    }
    return ad.final_url.trim() ? null : "Give the address that the ad leads to.";
  }

  #set(group, draft) {
    if (draft) this.#drafts.set(group, draft);
    else this.#drafts.delete(group);
    stored("localStorage", `${this.plan.id}/ads/${group}`).set(draft);
    this.onchange();
  }
}
