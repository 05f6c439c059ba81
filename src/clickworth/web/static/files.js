// A field of files, whose value is their ids. Each is uploaded as soon as it is chosen or, if the field `waits`,
// only as the job starts. With `hasAddresses`, each of several files can be given its web address.
import { call, download, upload } from "./api.js";
import { button, element, find } from "./dom.js";
import { fileSize, wholeAddress } from "./format.js";
import { reporting } from "./message.js";

// The server keeps a file that a result was made from.
const forget = ({ upload }) => upload && call("DELETE", `/uploads/${upload.id}`).catch(() => {});

export function filesField(field, { hasAddresses = false, waits = false } = {}) {
  const input = find("input", field);
  let entries = [];
  const changed = () => {
    find(".chips", field).replaceChildren(...entries.map((entry) => entry.chip));
    entries.forEach(({ address }) => (address.hidden = entries.length < 2));
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  function newEntry(name, url = "") {
    const placeholder = "Its web address, if the page does not say it";
    const address = element("input", { value: url, inputMode: "url", placeholder, ariaLabel: `Address of ${name}` });
    return { name, address, chip: element("li"), stop: new AbortController() };
  }

  function fill(entry, ...parts) {
    const remove = () => {
      entry.stop.abort();
      forget(entry);
      entries = entries.filter((other) => other !== entry);
      changed();
      input.focus();
    };
    entry.chip.replaceChildren(...parts, button("×", remove, { className: "quiet", ariaLabel: `Remove ${entry.name}` }));
    if (hasAddresses && entry.upload) entry.chip.append(entry.address);
    return entry;
  }

  function uploaded(entry, upload) {
    const save = button(upload.name, reporting(() => download(`/uploads/${upload.id}`, upload.name)), { className: "link" });
    const size = element("span", { className: "muted small" }, fileSize(upload.size));
    return fill(Object.assign(entry, { upload }), element("span", {}, waits ? upload.name : save), size);
  }

  async function send(entry) {
    const bar = element("progress", { value: 0, ariaLabel: `Uploading ${entry.name}` });
    fill(entry, element("span", {}, entry.name), bar).chip.className = "";
    try {
      const done = await upload(entry.file, (share) => (bar.value = share), entry.stop.signal);
      if (done) uploaded(entry, done);
    } catch (error) {
      fill(entry, element("span", { role: "alert" }, error.message)).chip.className = "failed";
    }
    changed();
  }

  input.onchange = () => {
    if (!input.multiple) entries.splice(0).forEach(forget);
    for (const file of input.files) {
      const entry = Object.assign(newEntry(file.name), { file });
      entries.push(fill(entry, element("span", {}, file.name)));
      if (!waits) entry.sending = send(entry);
    }
    input.value = "";
    changed();
  };
  // The input covers the drop zone, so the browser does the dropping.
  input.ondragenter = () => field.classList.add("hovered");
  input.ondragleave = input.ondrop = () => field.classList.remove("hovered");

  const uploads = () => entries.flatMap((entry) => entry.upload ?? []);
  const addressed = () => entries.filter(({ upload, address }) => upload && !address.hidden && address.value.trim());
  return {
    uploads: () => (waits ? [] : uploads()),
    get: () => uploads().map(({ id }) => id),
    addresses: () => Object.fromEntries(addressed().map(({ upload, address }) => [upload.id, wholeAddress(address.value.trim())])),
    async ready() {
      await Promise.all(entries.map((entry) => (waits ? send(entry) : entry.sending)));
      if (entries.some((entry) => !entry.upload)) {
        throw new Error(`A file in \`${field.dataset.field}\` could not be used, for the reason shown there. Remove it with its ×, and try again.`);
      }
    },
    // After a job that did not start.
    withdraw() {
      for (const entry of waits ? entries : []) {
        forget(entry);
        entry.upload = null;
      }
    },
    set(ids = [], known = [], addresses = {}) {
      entries = known.filter(({ id }) => ids.includes(id)).map((upload) => uploaded(newEntry(upload.name, addresses[upload.id]), upload));
      changed();
    },
  };
}
