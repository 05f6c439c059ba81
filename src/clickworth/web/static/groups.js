// Renaming and deleting the ad group that a list has chosen.
import { askName, askToDelete, find } from "./dom.js";
import { reporting } from "./message.js";

export function groupActions(plan, drafts, panel, chooser) {
  find("[data-rename-group]", panel).onclick = reporting(async () => {
    const old = chooser.value;
    const name = (await askName(`Rename “${old}”`, old))?.replace(/\s+/g, " ");
    if (!name || name === old) return;
    await drafts.saveAll();
    await plan.edit({ rename: { [old]: name } });
    drafts.move(old, name);
    if (![...chooser.options].some(({ value }) => value === name)) chooser.add(new Option(name, name));
    chooser.value = name;
    chooser.dispatchEvent(new Event("input"));
  });
  find("[data-delete-group]", panel).onclick = reporting(async () => {
    const name = chooser.value;
    if (!(await askToDelete(name, "Its ad and its keywords go with it."))) return;
    drafts.discard(name);
    await plan.edit({ delete_groups: [name] });
  });
}
