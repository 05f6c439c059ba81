// A plan, and the edits on their way to it. The server applies each to its latest plan, so two tabs merge.
// An edit stays in the browser's storage until the server has answered, so a reload or a restart loses none.
import { call } from "./api.js";
import { pause } from "./dom.js";
import { kept, keptUnder } from "./kept.js";

const RETRY_SECONDS = 2;

const isTicking = (edit) => Boolean(edit.tick || edit.untick);

function joined(earlier, later) {
  const overruled = new Set([...(later.tick ?? []), ...(later.untick ?? [])]);
  const texts = (name) => [...(earlier[name] ?? []).filter((text) => !overruled.has(text)), ...(later[name] ?? [])];
  return { tick: texts("tick"), untick: texts("untick") };
}

export class EditedPlan {
  view = null;
  pending = [];
  isOffline = false;
  saved = Promise.resolve();
  onchange = () => {};

  constructor(id) {
    this.id = id;
    this.path = `/api/plans/${id}`;
    this.store = kept("localStorage", `${id}/edits/${Date.now()}-${Math.random()}`);
    this.otherTabs = new BroadcastChannel(`plan-${id}`);
  }

  async open() {
    this.#accept(await call("GET", this.path));
    // A refresh that fails costs nothing: the next edit brings the latest plan with it.
    const refresh = () => call("GET", this.path).then((view) => this.#accept(view) && this.onchange(), () => {});
    this.otherTabs.onmessage = refresh;
    addEventListener("focus", refresh);
  }

  // Sends what an earlier visit left unsent.
  resume() {
    return Promise.all(
      keptUnder("localStorage", `${this.id}/edits/`).flatMap((store) => {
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
    this.store.set(pending.length ? pending : null);
    this.onchange();
  }
}
