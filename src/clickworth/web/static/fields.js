// How each type of field is read into a request, and set from one.
import { find, findAll } from "./dom.js";
import { filesField } from "./files.js";
import { wholeAddress } from "./format.js";

export const isEmpty = (value) => value == null || (typeof value === "object" && !Object.keys(value).length);

const single = (read, write = String, empty = null) => (field) => {
  const input = find("input, textarea, select", field);
  return {
    get: () => (input.value.trim() ? read(input.value.trim()) : empty),
    set(value) {
      const text = value == null ? "" : write(value);
      // A choice that is not offered stays chosen, so that no other takes its place unseen.
      if (text && input.options && ![...input.options].some((option) => option.value === text)) input.add(new Option(text, text));
      input.value = text;
      if (input.selectedIndex < 0) input.selectedIndex = 0;
    },
  };
};

function addresses(field) {
  const { get, set } = single((text) => text.split(/\s+/).map(wholeAddress), (urls) => urls.join(" "), [])(field);
  const isWeb = (url) => /^https?:\/\/[^/]*[.:]|^https?:\/\/localhost/.test(url);
  function ready() {
    if (!get().every(isWeb)) throw new Error("`urls` takes a web address, such as https://your.site/page.");
  }
  return { get, set, ready };
}

function tick(field) {
  const input = find("input", field);
  return { get: () => input.checked, set: (value) => (input.checked = value ?? input.defaultChecked) };
}

// A tick that stands for another result's id. It is shown once there is one.
function reference(field) {
  const input = find("input", field);
  let id = null;
  return {
    get: () => (input.checked ? id : null),
    set(given) {
      [id, input.checked] = [given ?? id, Boolean(given)];
      field.hidden = !id;
    },
  };
}

function columns(field) {
  const inputs = findAll("input", field);
  return {
    get: () => Object.fromEntries(inputs.map((input) => [input.dataset.column, input.value.trim()]).filter(([, text]) => text)),
    set: (headers = {}) => inputs.forEach((input) => (input.value = headers[input.dataset.column] ?? "")),
  };
}

// Cells stay text, so that the server reads "10.000" as it would in a file.
function rows(field) {
  const list = find("[data-rows]", field);
  const needed = findAll("[data-needed]", find("template", field).content);
  function add(cells = {}) {
    const row = find("template", field).content.firstElementChild.cloneNode(true);
    row.ariaLabel += ` ${list.children.length + 1}`;
    findAll("input", row).forEach((input) => (input.value = cells[input.dataset.part] ?? ""));
    return list.appendChild(row);
  }
  const read = (row) => findAll("input", row).map((input) => [input.dataset.part, input.value.trim()]).filter(([, text]) => text);
  const get = () => [...list.children].map((row) => Object.fromEntries(read(row))).filter((row) => !isEmpty(row));
  function set(given = []) {
    list.replaceChildren();
    for (let place = 0; place < Math.max(given.length, field.dataset.fewest); place++) add(given[place]);
  }
  find("[data-add]", field).onclick = () => find("input", add()).focus();
  find("[data-add-period]", field)?.addEventListener("click", () => {
    const before = get().length;
    set(withNextPeriod(get()));
    find("[data-part=impressions]", list.children[before]).focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  function ready() {
    const lacking = needed.find(({ dataset }) => get().some((row) => !row[dataset.part]));
    if (lacking) throw new Error(`Fill in “${lacking.parentNode.textContent}” on each row of \`${field.dataset.field}\`.`);
  }
  return { get, set, ready };
}

function withNextPeriod(arms) {
  const earlier = arms.map((arm) => ({ period: "1", ...arm }));
  const periods = new Set(earlier.map((arm) => arm.period));
  const period = String(Math.max(periods.size, ...[...periods].map((name) => +name || 0)) + 1);
  return [...earlier, ...[...new Set(arms.map((arm) => arm.headline))].map((headline) => ({ headline, period }))];
}

const TYPES = {
  text: single(String),
  number: single(Number),
  answer: single((text) => text === "true"),
  percent: single((text) => text / 100, (share) => String(+(100 * share).toPrecision(10))),
  lines: single((text) => text.split("\n").map((line) => line.trim()).filter(Boolean), (lines) => [lines].flat().join("\n"), []),
  urls: addresses,
  files: filesField,
  pages: (field) => filesField(field, { hasAddresses: true }),
  contacts: (field) => filesField(field, { waits: true }),
  tick,
  reference,
  columns,
  rows,
};

// A field has `get` and `set`, and perhaps `ready`, which throws if it cannot be sent yet.
export const fieldsOf = (form) =>
  findAll("[data-field]", form).map((node) => ({ node, name: node.dataset.field, ...TYPES[node.dataset.type](node) }));
