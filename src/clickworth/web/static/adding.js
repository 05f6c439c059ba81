// A form that adds a pasted list to the plan. Lines that the plan refuses stay in the box, and the rest go in.
import { element, find } from "./dom.js";
import { message } from "./message.js";
import { stored } from "./storage.js";

// `edit()` gives a function from lines to an edit. `count()` tells how many the plan has, and `summary` words the gain.
export function addingForm(form, plan, { edit, count, summary }) {
  const [input, status, draft] = [find("textarea", form), find("[role=status]", form), stored("sessionStorage", `${plan.id}/${form.id}`)];
  const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

  // An edit is made whole or not at all, so a list that is refused is halved. Resolves to lines with their reasons.
  async function refusals(lines, toEdit) {
    try {
      await plan.edit(toEdit(lines));
      return [];
    } catch (error) {
      if (lines.length < 2) return [[lines[0], error.message]];
      const half = lines.length >> 1;
      return [...(await refusals(lines.slice(0, half), toEdit)), ...(await refusals(lines.slice(half), toEdit))];
    }
  }

  input.value = draft.get() ?? "";
  input.oninput = () => draft.set(input.value);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [lines, before] = [linesOf(input.value), count()];
    status.textContent = "Adding…";
    const refused = new Map(await refusals(lines, edit()));
    const reasons = [...new Set(refused.values())].map((reason) => element("p", { className: "wrong" }, message(reason)));
    status.replaceChildren(summary(count() - before, lines.length - refused.size), ...reasons);
    draft.set((input.value = linesOf(input.value).filter((line) => refused.has(line) || !lines.includes(line)).join("\n")));
  };
}
