// Starts a screen: a form beside earlier results, or one job.
import { call } from "./api.js";
import { askName, find } from "./dom.js";
import { Form } from "./form.js";
import { time } from "./format.js";
import { deleted, showHistory } from "./history.js";
import { reporting, reveal, showMessages, showTrouble } from "./message.js";
import { follow } from "./progress.js";
import { showResult } from "./result.js";

const kind = find("main").dataset.kind;
const form = new Form(kind);
const ENDINGS = { failed: "That did not work", cancelled: "Cancelled", interrupted: "Interrupted" };
const CANCELLED = "What it had made is deleted. Your files are kept in the form below, until you delete this too.";
const EDITORS = ["plan", "review"];

async function openForm() {
  find(".intro").after(find("#trouble"));
  find("#example")?.addEventListener("click", () => form.tryExample());
  find("#clear").onclick = () => form.fill({});
  await form.open();
  await showHistory(kind);
}

function showHeading(job) {
  const heading = find("#job");
  heading.hidden = false;
  heading.after(find("#trouble"));
  find("h1").textContent = job.title;
  find("#made").textContent = `Made ${time(job.created)}${job.about && `, from ${job.about}`}`;
  document.title = `${job.title} · clickworth`;
}

async function openJob(id) {
  let job = await call("GET", `/api/jobs/${id}`);
  showHeading(job);
  find("#again").onclick = () => (form.node.hidden ? reveal(find("[data-field]:not([hidden])")) : (form.node.hidden = true));
  find("#delete").onclick = reporting(async () => (await deleted(job)) && location.assign(`/app/${kind}`));
  find("#rename-job").onclick = reporting(async () => {
    const title = await askName("Rename this result", job.title);
    if (title) showHeading((job = await call("PATCH", `/api/jobs/${id}`, { title })));
  });
  find("#go-on")?.addEventListener("click", () => {
    form.node.hidden = false;
    find("[data-add-period]").click();
  });
  await form.open(job);
  showHeading((job = await follow(job)));
  if (job.state !== "done") {
    [form.node.hidden, form.replaces] = [false, job.id];
    find("#again").hidden = find("#stays").hidden = true;
    return showTrouble(job.error ?? CANCELLED, ENDINGS[job.state]);
  }
  const noted = (level) => [...new Set(job.notes.filter((note) => note.level === level).map((note) => note.text))];
  showMessages(find("#warnings"), noted("warning"));
  find("#opening").hidden = false;
  const opened = EDITORS.includes(kind) ? import(`./${kind}.js`).then(({ open }) => open(job, form)) : showResult(job);
  await opened.finally(() => (find("#opening").hidden = true));
  showMessages(find("#notes"), noted("info").filter((note) => !find("#result").textContent.includes(note)));
  find("#result").hidden = false;
  if (document.activeElement === document.body) find("main").focus({ preventScroll: true });
}

// A file that misses its drop zone would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.target.type !== "file" && event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
reporting(find("#job") ? openJob : openForm)(location.pathname.split("/")[3]);
