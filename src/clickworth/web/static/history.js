// The list of a screen's earlier results.
import { call } from "./api.js";
import { askToDelete, button, element, find, pause, setText, tag } from "./dom.js";
import { time } from "./format.js";
import { reporting } from "./message.js";
import { storedUnder } from "./storage.js";

const REFRESH_SECONDS = 2;
const SHORT_LIST = 3;
export const isUnfinished = (job) => job.state === "waiting" || job.state === "running";

export async function deleted(job) {
  if (!(await askToDelete(job.title, "It goes for good, with the uploaded files that nothing else uses."))) return false;
  await call("DELETE", `/api/jobs/${job.id}`);
  storedUnder("localStorage", job.id).forEach((draft) => draft.set(null));
  return true;
}

function item(job, onDeleted) {
  const remove = reporting(async () => (await deleted(job)) && onDeleted(job));
  const state = job.state !== "done" && tag(job.state, isUnfinished(job) ? "good" : "warn");
  const about = element("span", { className: "muted small about", title: job.about }, job.about !== job.title && job.about);
  const when = element("span", { className: "muted small" }, time(job.created), " ", state);
  const link = element("a", { href: `/app/${job.kind}/${job.id}` }, element("b", {}, job.title), about, when);
  return element("li", {}, link, button("×", remove, { className: "quiet", ariaLabel: `Delete ${job.title}` }));
}

export async function showHistory(kind) {
  const [box, search, status] = ["#history", "#history input", "#history [role=status]"].map((selector) => find(selector));
  let jobs = [];
  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = jobs.filter(({ title, about }) => words.every((word) => `${title} ${about}`.toLowerCase().includes(word)));
    find("ul", box).replaceChildren(...found.map((job) => item(job, onDeleted)));
    [box.hidden, search.hidden] = [!jobs.length, jobs.length <= SHORT_LIST && !search.value];
    setText(status, found.length ? "" : "Nothing matches.");
  }
  function onDeleted(gone) {
    jobs = jobs.filter(({ id }) => id !== gone.id);
    draw();
    find("main").focus();
  }
  search.oninput = draw;
  for (let before = ""; ; await pause(REFRESH_SECONDS)) {
    try {
      jobs = await call("GET", `/api/jobs?kind=${kind}`);
      if (before !== (before = JSON.stringify(jobs))) draw();
      if (!jobs.some(isUnfinished)) return;
    } catch (error) {
      if (!error.mayPass) throw error;
      [before, box.hidden] = ["", false];
      setText(status, "clickworth is not answering. This list will catch up when it does.");
    }
  }
}
