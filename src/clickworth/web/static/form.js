// A screen's form. It survives a reload, and starts a job. It sends what it shows, and nothing else.
import { call } from "./api.js";
import { element, find, findAll } from "./dom.js";
import { fieldsOf, isEmpty } from "./fields.js";
import { time } from "./format.js";
import { reporting, showTrouble, unfold } from "./message.js";
import { stored } from "./storage.js";

// One address beside one saved page is that page's address. These two turn that into a request, and back.
function asRequest(shown) {
  const { urls, pages, crawl } = shown;
  return urls?.length === 1 && pages?.length === 1 && !crawl ? { ...shown, urls: [], page_addresses: { [pages[0]]: urls[0] } } : shown;
}

function asShown(request) {
  const { urls, pages, page_addresses, final_url } = request;
  const address = pages?.length === 1 && isEmpty(urls) && (final_url ?? page_addresses?.[pages[0]]);
  return address ? { ...request, urls: [address], final_url: null } : request;
}

export class Form {
  // The id of a job that came to nothing, and that a new one takes the place of.
  replaces = null;
  // Resolves when what the job goes on from has been saved.
  saved = () => {};
  node = find("#form");
  #draft = stored("sessionStorage", location.pathname);
  #fields = fieldsOf(this.node);
  // The fields that have had a value. If one is emptied, a plan that is made again must hear of it.
  #filled = new Set();

  constructor(kind) {
    this.kind = kind;
    this.node.addEventListener("invalid", (event) => unfold(event.target), true);
    this.node.onsubmit = (event) => {
      event.preventDefault();
      this.#busy("Sending…", () => this.#submit());
    };
  }

  // With what was being typed here, or else with `given`. A link from another screen may set some fields.
  async open(given = {}) {
    const handed = stored("sessionStorage", `for${location.pathname}`);
    const [{ request, uploads = [] }, more] = [this.#draft.get() ?? { ...given, request: asShown(given.request ?? {}) }, handed.get()];
    this.#filled = new Set(Object.keys(given.request ?? {}));
    this.node.oninput = () => this.#countOptions();
    await this.#listChoices();
    this.fill({ request: { ...request, ...more?.request }, uploads: [...(more?.uploads ?? []), ...uploads] });
    this.node.addEventListener("input", () => this.#draft.set(this.#read()));
    if (more) this.#draft.set(this.#read());
    handed.set(null);
    find(".whole", this.node).disabled = false;
  }

  fill({ request = {}, uploads = [] }) {
    const distinct = [...new Map(uploads.map((upload) => [upload.id, upload])).values()];
    for (const field of this.#fields) field.set(request[field.name] ?? undefined, distinct, request.page_addresses);
    this.#nameDeletedChoices();
    this.node.dispatchEvent(new Event("input"));
    if (this.#countOptions()) unfold(find(".more", this.node));
  }

  // Sets these fields, and leaves the others.
  update(values) {
    for (const field of this.#fields.filter(({ name }) => name in values)) {
      field.set(values[field.name]);
      if (!isEmpty(values[field.name])) this.#filled.add(field.name);
    }
    if (this.#draft.get()) this.#draft.set(this.#read());
    if (this.#countOptions()) unfold(find(".more", this.node));
  }

  // The example is a job of its own, so what has been typed here stays.
  tryExample() {
    this.#busy("Making an example…", async () => {
      const { request } = await call("POST", `/api/examples/${this.kind}`);
      await this.#show(await call("POST", this.node.dataset.path, request));
    });
  }

  #read() {
    const values = Object.fromEntries(this.#fields.map((field) => [field.name, field.get()]));
    values.page_addresses = this.#fields.find(({ name }) => name === "pages")?.addresses();
    const isSent = ([name, value]) => !isEmpty(value) || (values.earlier_plan && this.#filled.has(name));
    const request = Object.fromEntries(Object.entries(values).filter(isSent));
    return { request, uploads: this.#fields.flatMap((field) => field.uploads?.() ?? []) };
  }

  async #submit() {
    try {
      await this.saved();
      for (const field of this.#fields) await field.ready?.();
      const { request } = this.#read();
      if (this.kind === "audience" && !request.index) throw new Error("There is no `index` yet. Build one from your files first.");
      const job = await call("POST", this.node.dataset.path, asRequest(request));
      if (this.replaces) await call("DELETE", `/api/jobs/${this.replaces}`).catch(() => {});
      this.#draft.set(null);
      await this.#show(job);
    } catch (error) {
      this.#fields.forEach((field) => field.withdraw?.());
      throw error;
    }
  }

  // Resolves when the user comes back.
  #show(job) {
    location.assign(`/app/${this.kind}/${job.id}`);
    return new Promise((resume) => addEventListener("pageshow", resume, { once: true }));
  }

  async #busy(doing, action) {
    if (this.node.ariaBusy) return;
    [this.node.ariaBusy, find("#form-note").textContent] = ["true", doing];
    showTrouble(null);
    await reporting(action)();
    [this.node.ariaBusy, find("#form-note").textContent] = [null, ""];
  }

  // Even while they are folded away, the form says how many further options are set.
  #countOptions() {
    const isSet = ({ node, get }) => node.closest(".more") && !isEmpty(get()) && find("select", node)?.selectedIndex !== 0;
    const count = this.#fields.filter(isSet).length;
    find(".more summary span", this.node).textContent = count ? ` (${count} set)` : "";
    return count;
  }

  async #listChoices() {
    for (const select of findAll("[data-source]", this.node)) {
      const choices = await call("GET", select.dataset.source);
      for (const { id, title, created } of choices) select.add(new Option(created ? `${title}, ${time(created)}` : title, id));
      if (!select.length) select.append(element("option", { value: "" }, "None yet"));
      select.dataset.listed = select.length;
    }
  }

  #nameDeletedChoices() {
    for (const select of findAll("[data-source]", this.node)) {
      [...select.options].slice(select.dataset.listed).forEach((option) => (option.text = "One that has been deleted"));
    }
  }
}
