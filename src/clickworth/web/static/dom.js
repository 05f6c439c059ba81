// Building the page. Strings become text nodes, never markup.

export const find = (selector, root = document) => root.querySelector(selector);
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);

export const tag = (text, tone = "") => element("span", { className: `tag ${tone}` }, text);

// Screen readers announce a live region whenever it is set, even to the same text.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// Keeps the choice, and leaves the list alone if it is the same, as it may be open.
export function setOptions(select, pairs) {
  const same = JSON.stringify(pairs) === JSON.stringify([...select.options].map((o) => [o.value, o.textContent]));
  if (same) return;
  const chosen = select.value;
  select.replaceChildren(...pairs.map(([value, text]) => element("option", { value, selected: value === chosen }, text)));
}

// Resolves to the value of the button that closed the dialog, which is empty for a cancellation.
export function ask(selector, heading) {
  const dialog = Object.assign(find(selector), { returnValue: "" });
  find("h2", dialog).textContent = heading;
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
