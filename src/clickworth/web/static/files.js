// A field of files. Each is uploaded as soon as it is chosen, and the field's value is their ids.
import { call, upload } from "./api.js";
import { button, element, find } from "./dom.js";
import { fileSize } from "./format.js";

export function filesField(field) {
  const input = find("input", field);
  let entries = [];
  const changed = () => {
    find(".chips", field).replaceChildren(...entries.map((entry) => entry.chip));
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  function fill(entry, name, ...parts) {
    const remove = () => {
      entry.stop?.abort();
      // The server keeps it if a result was made from it.
      if (entry.upload) call("DELETE", `/uploads/${entry.upload.id}`).catch(() => {});
      entries = entries.filter((other) => other !== entry);
      changed();
      input.focus();
    };
    entry.chip.replaceChildren(...parts, button("×", remove, { className: "quiet", ariaLabel: `Remove ${name}` }));
    return entry;
  }

  function uploaded(entry, upload) {
    const link = element("a", { href: `/uploads/${upload.id}` }, upload.name);
    const size = element("span", { className: "muted small" }, fileSize(upload.size));
    return fill(Object.assign(entry, { upload }), upload.name, link, size);
  }

  async function send(entry, file) {
    const bar = element("progress", { value: 0, ariaLabel: `Uploading ${file.name}` });
    fill(entry, file.name, element("span", {}, file.name), bar);
    try {
      const done = await upload(file, (share) => (bar.value = share), entry.stop.signal);
      if (done) uploaded(entry, done);
    } catch (error) {
      entry.chip.className = "failed";
      fill(entry, file.name, element("span", { role: "alert" }, error.message));
    }
    changed();
  }

  input.onchange = () => {
    if (!input.multiple) entries = [];
    for (const file of input.files) {
      const entry = { chip: element("li"), stop: new AbortController() };
      entries.push(Object.assign(entry, { sending: send(entry, file) }));
    }
    input.value = "";
    changed();
  };
  // The input covers the drop zone, so the browser does the dropping.
  input.ondragenter = () => field.classList.add("hovered");
  input.ondragleave = input.ondrop = () => field.classList.remove("hovered");

  const uploads = () => entries.flatMap((entry) => entry.upload ?? []);
  return {
    uploads,
    get: () => uploads().map(({ id }) => id),
    async ready() {
      await Promise.all(entries.map((entry) => entry.sending));
      if (entries.some((entry) => !entry.upload)) {
        throw new Error(`A file in \`${field.dataset.field}\` could not be used, for the reason shown there. Remove it with its ×, and try again.`);
      }
    },
    set(ids = [], known = []) {
      entries = known.filter(({ id }) => ids.includes(id)).map((upload) => uploaded({ chip: element("li") }, upload));
      changed();
    },
  };
}
