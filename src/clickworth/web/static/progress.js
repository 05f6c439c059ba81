// Follows a job until it ends, also while the server is away.
import { call } from "./api.js";
import { element, find, pause, setText } from "./dom.js";
import { isUnfinished } from "./history.js";
import { message, reporting } from "./message.js";

const WAIT_SECONDS = 0.7;

export async function follow(job) {
  const box = find("#progress");
  find("#cancel").onclick = reporting(() => call("POST", `/api/jobs/${job.id}/cancel`));
  try {
    while (isUnfinished(job)) {
      if (box.hidden) show(box, job);
      try {
        show(box, (job = await call("GET", `/api/jobs/${job.id}?wait=${WAIT_SECONDS}`)));
      } catch (error) {
        if (!error.mayPass) throw error;
        setText(find("h2", box), "clickworth is not answering. Start it again, and this page will catch up.");
        await pause(2 * WAIT_SECONDS);
      }
    }
    return job;
  } finally {
    box.hidden = true;
  }
}

function show(box, job) {
  const steps = job.notes.filter((note) => note.level === "step").map((note) => note.text);
  const seconds = Math.max(Math.round((Date.now() - new Date(job.created)) / 1000), 0);
  const latest = job.notes.at(-1);
  box.hidden = false;
  setText(find("h2", box), `${steps.at(-1) ?? (seconds > 3 ? "Waiting for other work to finish" : "Starting")}…`);
  find("ol", box).replaceChildren(...steps.slice(0, -1).map((step) => element("li", {}, step)));
  find("#latest").replaceChildren(...(latest && latest.level !== "step" ? message(latest.text) : []));
  if (latest?.share) find("progress", box).value = latest.share;
  else find("progress", box).removeAttribute("value");
  find("#elapsed").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
