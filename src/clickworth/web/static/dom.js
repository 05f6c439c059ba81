// Building the page. Strings become text nodes, never markup.

const CLICK_MILLISECONDS = 40; // on a touch screen, the click follows the release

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

// Resolves to the new name, or to nothing.
export async function askName(heading, name) {
  Object.assign(find("#new-name"), { value: name }).select();
  return (await ask("#rename", heading)) && find("#new-name").value.trim();
}

export function askToDelete(name, consequence) {
  find("#confirm p").textContent = consequence;
  return ask("#confirm", `Delete “${name}”?`);
}

// A click is lost if its target is replaced or moved between the press and the release.
// This wraps a drawing function, so that it waits for the release.
export function betweenPresses(draw) {
  let [isPressed, isDue, timer] = [false, false, null];
  const press = () => {
    clearTimeout(timer);
    isPressed = true;
  };
  const release = () => {
    timer = setTimeout(() => {
      isPressed = false;
      if (isDue) redraw();
    }, CLICK_MILLISECONDS);
  };
  const redraw = () => (isDue = isPressed) || draw();
  // An open list or a context menu keeps the release to itself.
  addEventListener("pointerdown", ({ button, target }) => button || target.closest("select") || press(), true);
  addEventListener("keydown", ({ key, target }) => key === " " && target.matches("button, [type=checkbox]") && press(), true);
  for (const name of ["pointerup", "pointercancel", "keyup"]) addEventListener(name, release, true);
  addEventListener("blur", release);
  return redraw;
}
