// The list of a screen's earlier results.
import { call } from "./api.js";
import { ask, button, element, find, pause, tag } from "./dom.js";
import { time } from "./format.js";
import { keptUnder } from "./kept.js";
import { reporting } from "./message.js";

const REFRESH_SECONDS = 2;
export const isUnfinished = (job) => job.state === "waiting" || job.state === "running";

export async function deleted(job) {
  if (!(await ask("#confirm", `Delete “${job.title}”?`))) return false;
  await call("DELETE", `/api/jobs/${job.id}`);
  keptUnder("localStorage", job.id).forEach((draft) => draft.set(null));
  return true;
}

function item(job) {
  const remove = reporting(async ({ target }) => {
    if (!(await deleted(job))) return;
    target.closest("li").remove();
    find("#history").hidden = !find("#history li");
    find("main").focus();
  });
  const state = job.state !== "done" && tag(job.state, isUnfinished(job) ? "good" : "warn");
  const when = element("span", { className: "muted small" }, time(job.created), " ", state);
  const link = element("a", { href: `/app/${job.kind}/${job.id}` }, element("b", {}, job.title), when);
  return element("li", {}, link, button("×", remove, { className: "quiet", ariaLabel: `Delete ${job.title}` }));
}

export async function showHistory(kind) {
  for (let before = ""; ; await pause(REFRESH_SECONDS)) {
    const jobs = await call("GET", `/api/jobs?kind=${kind}`);
    if (before !== (before = JSON.stringify(jobs))) find("#history ul").replaceChildren(...jobs.map(item));
    find("#history").hidden = !jobs.length;
    if (!jobs.some(isUnfinished)) return;
  }
}
