// How each type of field is read into a request, and set from one.
import { find, findAll } from "./dom.js";
import { filesField } from "./files.js";

const FEWEST_ARMS = 2;

const single = (read, write = (value) => value) => (field) => {
  const input = find("input, textarea, select", field);
  return {
    get: () => (input.value.trim() ? read(input.value.trim()) : null),
    set(value) {
      input.value = value == null ? "" : write(value);
      if (input.selectedIndex < 0) input.selectedIndex = 0;
    },
  };
};

function addresses(field) {
  const whole = (text) => (text.includes("://") ? text.replace(/^\w+/, (s) => s.toLowerCase()) : `https://${text}`);
  const { get, set } = single((text) => text.split(/\s+/).map(whole), (urls) => urls.join(" "))(field);
  const isWeb = (url) => /^https?:\/\/[^/]*[.:]|^https?:\/\/localhost/.test(url);
  function ready() {
    if (!(get() ?? []).every(isWeb)) {
      throw new Error("`urls` takes a web address, such as https://your.site/page. For a file, use `pages`.");
    }
  }
  return { get, set, ready };
}

function tick(field) {
  const input = find("input", field);
  return { get: () => input.checked, set: (value) => (input.checked = value ?? input.defaultChecked) };
}

function columns(field) {
  const inputs = findAll("input", field);
  const named = () => inputs.filter((input) => input.value.trim());
  return {
    get: () => (named().length ? Object.fromEntries(named().map((i) => [i.dataset.column, i.value.trim()])) : null),
    set: (headers = {}) => inputs.forEach((input) => (input.value = headers[input.dataset.column] ?? "")),
  };
}

function arms(field) {
  const list = find(".arms", field);
  function add(arm = {}) {
    const row = find("template", field).content.firstElementChild.cloneNode(true);
    row.ariaLabel = `Headline ${list.children.length + 1}`;
    findAll("input", row).forEach((input) => (input.value = arm[input.dataset.part] ?? ""));
    return list.appendChild(row);
  }
  const value = (input) => (input.value.trim() === "" ? null : input.type === "number" ? +input.value : input.value);
  const read = (row) => Object.fromEntries(findAll("input", row).map((input) => [input.dataset.part, value(input)]));
  const get = () => [...list.children].map(read).filter((arm) => Object.values(arm).some((part) => part != null));
  find("button", field).onclick = () => find("input", add()).focus();
  return {
    get,
    set(given = []) {
      list.replaceChildren();
      for (let place = 0; place < Math.max(given.length, FEWEST_ARMS); place++) add(given[place]);
    },
    ready() {
      if (get().some((arm) => Object.values(arm).includes(null))) {
        throw new Error("Each row of `arms` needs a headline, its impressions and its clicks. Type 0 for none.");
      }
    },
  };
}

export const FIELD_TYPES = {
  text: single(String),
  number: single(Number),
  percent: single((text) => text / 100, (share) => +(100 * share).toPrecision(10)),
  lines: single((text) => text.split("\n").map((line) => line.trim()).filter(Boolean), (lines) => [lines].flat().join("\n")),
  urls: addresses,
  files: filesField,
  tick,
  columns,
  arms,
};
