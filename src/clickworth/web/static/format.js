// Figures as people read them.
import { element, find, tag } from "./dom.js";

const formatter = (options) => new Intl.NumberFormat("en", options).format;
export const decimals = (digits) => formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits });
const twoDecimals = decimals(2);
const dateAndTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const dateAlone = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const count = decimals(0);
export const money = (amount) => (amount > 0 && amount < 0.005 ? "<0.01" : twoDecimals(amount));
export const rough = formatter({ maximumSignificantDigits: 2 });
export const share = formatter({ style: "percent" });
export const rate = formatter({ style: "percent", maximumSignificantDigits: 2 });
export const lift = formatter({ style: "percent", signDisplay: "exceptZero" });
export const time = (moment) => dateAndTime.format(new Date(moment));
export const day = (date) => dateAlone.format(new Date(date));
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function fileSize(bytes) {
  return bytes < 1e6 ? `${count(Math.ceil(bytes / 1e3))} kB` : `${rough(bytes / 1e6)} MB`;
}

export function address(url) {
  const bare = url.replace(/^https?:\/\/(www\.)?/, "");
  try {
    return decodeURI(bare);
  } catch {
    return bare;
  }
}

export const wholeAddress = (text) => (text.includes("://") ? text.replace(/^\w+/, (s) => s.toLowerCase()) : `https://${text}`);

// A price's source, given by its code or its words.
const SOURCES = JSON.parse(find("main").dataset.sources);
export const source = (name) => tag(SOURCES[name] ?? name, (SOURCES[name] ?? name) === SOURCES.generic_guess ? "warn" : "");

// Never 0% or 100%: nothing here is certain.
export function chance(value) {
  const text = value < 0.01 ? "<1%" : value > 0.99 ? ">99%" : share(value);
  return element("span", { className: "chance" }, element("meter", { value, ariaHidden: "true" }), text);
}

// A price's error is a ratio, so all the rows' bars share one logarithmic scale.
export function rangeBars(rows, written = money) {
  const lowest = Math.min(...rows.map((row) => row.low));
  const span = Math.log(Math.max(...rows.map((row) => row.high)) / lowest) || 1;
  const place = (amount) => 3 + (94 * Math.log(amount / lowest)) / span;
  return ({ low, cpc, high }) => {
    const [band, dot] = [element("i"), element("b")];
    Object.assign(band.style, { left: `${place(low)}%`, right: `${100 - place(high)}%` });
    dot.style.left = `${place(cpc)}%`;
    const end = (amount) => element("span", {}, written(amount));
    return element("div", { className: "range" }, end(low), element("div", { className: "bar" }, band, dot), end(high));
  };
}
