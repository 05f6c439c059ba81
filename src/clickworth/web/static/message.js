// The server names a field in backticks. Here that becomes its label, as a link that leads to it.
import { button, element, find, findAll } from "./dom.js";

export const unfold = (node) => node?.closest("details")?.setAttribute("open", "");

export function reveal(field) {
  field.closest("form").hidden = false;
  unfold(field);
  const panel = field.closest("[role=tabpanel]");
  if (panel) document.getElementById(panel.getAttribute("aria-labelledby")).click();
  find("input, textarea, select", field).focus();
  field.scrollIntoView({ block: "center" });
}

// On a plan, the editor's own field comes after the form's of the same name.
const fieldNamed = (name) => findAll("[data-field]").findLast((field) => field.dataset.field === name);

export function message(text) {
  return text.split(/(`\w+`)/).map((part) => {
    if (!/^`\w+`$/.test(part)) return part;
    const field = fieldNamed(part.slice(1, -1));
    if (!field) return part.slice(1, -1).replaceAll("_", " ");
    return button(field.dataset.label ?? find(".label", field).textContent, () => reveal(field), { className: "link" });
  });
}

export function showMessages(box, texts) {
  box.hidden = !texts.length;
  find("ul", box).replaceChildren(...texts.map((text) => element("li", {}, message(text))));
}

export function showTrouble(text, heading = "That did not work") {
  const box = find("#trouble");
  box.hidden = !text;
  findAll(".field.wanted").forEach((field) => field.classList.remove("wanted"));
  if (!text) return;
  const [gist, ...details] = text.split("\n\n");
  const smallPrint = details.map((detail) => element("p", { className: "muted small" }, message(detail)));
  box.replaceChildren(element("h3", {}, heading), element("p", {}, message(gist)), ...smallPrint);
  for (const [, name] of gist.matchAll(/`(\w+)`/g)) {
    fieldNamed(name)?.classList.add("wanted");
    unfold(fieldNamed(name));
  }
  box.focus();
}

// Wraps an event handler, so that no failure is silent.
export const reporting = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    showTrouble(error.message);
  }
};
