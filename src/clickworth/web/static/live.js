// The most valuable of the visitors that this server follows, kept fresh.
import { keepFetching } from "./api.js";
import { find } from "./dom.js";
import { showTrouble } from "./message.js";
import { liveTable } from "./result.js";

let table = null;

keepFetching(["/visitors?top=100"], showTrouble, ({ visitors }) => {
  if (!visitors.length && !table) return;
  find("#live").hidden = false;
  table ??= liveTable(find("#live"), visitors);
  table.rows = visitors;
  table.draw();
});
