// A screen's form. It survives a reload, and starts a job.
import { call } from "./api.js";
import { element, find, findAll } from "./dom.js";
import { FIELD_TYPES } from "./fields.js";
import { kept } from "./kept.js";
import { fieldNamed, reporting, showTrouble, unfold } from "./message.js";

// Someone whose address could not be fetched adds the saved page, and leaves the address standing.
const isPageTwice = ({ urls, pages, crawl }) => urls?.length === 1 && pages?.length === 1 && !crawl;
const AS_MEANT = {
  plan: (request) => (isPageTwice(request) ? { final_url: request.urls[0], ...request, urls: [] } : request),
  audience(request) {
    if (!request.index) throw new Error("There is no `index` yet. Build one from your files first.");
    return isPageTwice(request) ? { ...request, urls: [] } : request;
  },
};

export class Form {
  // The id of a job that came to nothing, and that a new one takes the place of.
  replaces = null;
  node = find("#form");
  #draft = kept("sessionStorage", location.pathname);
  #fields = findAll("[data-field]", this.node).map((node) => ({
    name: node.dataset.field,
    ...FIELD_TYPES[node.dataset.type](node),
  }));

  constructor(kind) {
    this.kind = kind;
    this.node.addEventListener("invalid", (event) => unfold(event.target), true);
    this.node.onsubmit = (event) => {
      event.preventDefault();
      this.#busy("Sending…", () => this.#start());
    };
  }

  // With what was being typed here, or else with `given`.
  async open(given = {}) {
    const { request, uploads } = this.#draft.get() ?? given;
    const linked = Object.fromEntries(new URLSearchParams(location.search));
    this.fill({ request: { ...request, ...linked }, uploads });
    Object.keys(linked).forEach((name) => unfold(fieldNamed(name)));
    find(".whole", this.node).disabled = false;
    this.node.oninput = () => this.#draft.set(this.#read());
    await this.#listChoices({ ...request, ...linked });
  }

  fill({ request = {}, uploads = [] }) {
    for (const field of this.#fields) field.set(request[field.name], uploads);
    this.node.dispatchEvent(new Event("input"));
  }

  tryExample() {
    this.#busy("Making an example…", async () => {
      const example = await call("POST", `/api/examples/${this.kind}`);
      await this.#listChoices(example.request);
      this.fill(example);
      find(".primary", this.node).focus();
      return `This example is synthetic. Look it over, then press “${find(".primary", this.node).textContent}”.`;
    });
  }

  #read() {
    const entries = this.#fields.map((field) => [field.name, field.get()]);
    const request = Object.fromEntries(entries.filter(([, value]) => value != null && value.length !== 0));
    return { request, uploads: this.#fields.flatMap((field) => field.uploads?.() ?? []) };
  }

  async #start() {
    for (const field of this.#fields) await field.ready?.();
    const { request } = this.#read();
    const job = await call("POST", this.node.dataset.path, AS_MEANT[this.kind]?.(request) ?? request);
    if (this.replaces) await call("DELETE", `/api/jobs/${this.replaces}`).catch(() => {});
    this.#draft.set(null);
    location.assign(`/app/${this.kind}/${job.id}`);
    return new Promise((resume) => addEventListener("pageshow", () => resume(), { once: true }));
  }

  async #busy(doing, action) {
    if (this.node.ariaBusy) return;
    const note = find("#form-note");
    let outcome = "";
    [this.node.ariaBusy, note.textContent] = ["true", doing];
    showTrouble(null);
    await reporting(async () => (outcome = await action()))();
    [this.node.ariaBusy, note.textContent] = [null, outcome ?? ""];
  }

  async #listChoices(request) {
    for (const select of findAll("[data-source]", this.node)) {
      const ready = (await call("GET", select.dataset.source)).filter(({ state = "done" }) => state === "done");
      const none = findAll("option:not([data-listed])", select);
      const options = ready.map(({ id, title }) => element("option", { value: id }, title));
      if (!ready.length && !none.length) options.push(element("option", { value: "" }, "None yet"));
      options.forEach((option) => (option.dataset.listed = ""));
      const chosen = select.value || request[select.id];
      select.replaceChildren(...none, ...options);
      select.selectedIndex = Math.max([...select.options].findIndex(({ value }) => value === chosen), 0);
    }
  }
}
