// A plan or a review, and the edits on their way to it. The server applies each to its latest, so two tabs merge.
// An edit stays in the browser's storage until the server has answered, so a reload or a restart loses none.
import { call } from "./api.js";
import { pause } from "./dom.js";
import { stored, storedUnder } from "./storage.js";

const RETRY_SECONDS = 2;
// Ads and forms store what was typed themselves, and send it again.
const DRAFTED = ["ads", "budget", "settings", "assets"];

const isTicking = (edit) => Boolean(edit.tick || edit.untick);

function joined(earlier, later) {
  const overruled = new Set([...(later.tick ?? []), ...(later.untick ?? [])]);
  const texts = (name) => [...(earlier[name] ?? []).filter((text) => !overruled.has(text)), ...(later[name] ?? [])];
  return { tick: texts("tick"), untick: texts("untick") };
}

export class Edited {
  view = null;
  pending = [];
  isOffline = false;
  saved = Promise.resolve();
  onchange = () => {};

  constructor(path, id) {
    Object.assign(this, { path, id });
    this.store = stored("localStorage", `${id}/edits/${Date.now()}-${Math.random()}`);
    this.otherTabs = new BroadcastChannel(`edits-${id}`);
  }

  async open() {
    this.#accept(await call("GET", this.path));
    // A refresh that fails costs nothing: the next edit brings the latest plan with it.
    const refresh = () => this.refresh().catch(() => {});
    this.otherTabs.onmessage = refresh;
    addEventListener("focus", refresh);
  }

  async refresh() {
    if (this.#accept(await call("GET", this.path))) this.onchange();
  }

  status() {
    if (this.isOffline) return "clickworth is not answering. Your changes are kept here until it does.";
    return this.pending.length ? "Saving…" : "All changes saved";
  }

  // Sends what an earlier visit left unsent.
  resume() {
    return Promise.all(
      storedUnder("localStorage", `${this.id}/edits/`).flatMap((store) => {
        const sending = (store.get() ?? []).map((edit) => this.edit(edit));
        store.set(null);
        return sending;
      }),
    );
  }

  // Resolves when the edit is saved, and rejects if the server refuses it.
  edit(edit) {
    const waiting = this.pending.slice(1).at(-1);
    if (waiting && isTicking(waiting) && isTicking(edit)) {
      // A run of clicks is one edit: on a large plan each takes a moment.
      Object.assign(waiting, joined(waiting, edit));
      this.#setPending(this.pending);
      return this.saved;
    }
    this.#setPending([...this.pending, edit]);
    const sent = this.saved.then(() => this.#send(edit)).finally(() => this.#setPending(this.pending.slice(1)));
    this.saved = sent.catch(() => {});
    return sent;
  }

  async #send(edit) {
    for (;;) {
      try {
        this.#accept(await call("PATCH", this.path, edit));
        this.isOffline = false;
        return this.otherTabs.postMessage("changed");
      } catch (error) {
        this.isOffline = error.mayPass;
        if (!error.mayPass) throw error;
        this.onchange();
        await pause(RETRY_SECONDS);
      }
    }
  }

  #accept(view) {
    if (this.view && view.revision <= this.view.revision) return false;
    return (this.view = view);
  }

  #setPending(pending) {
    this.pending = pending;
    const own = pending.filter((edit) => !DRAFTED.some((name) => name in edit));
    this.store.set(own.length ? own : null);
    this.onchange();
  }
}
