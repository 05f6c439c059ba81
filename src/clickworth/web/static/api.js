// Calls to the server. A failure is a Problem, whose message a person can act on.
import { element, pause } from "./dom.js";
import { AWAY, signedIn, signIn } from "./session.js";

const REFRESH_SECONDS = 5;

export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }
}

const unreachable = () => new Problem(AWAY, 0);

function problem(status, body) {
  return new Problem(body?.detail ?? `The server failed (${status}). Try again; its log has the details.`, status);
}

async function send(method, path, body) {
  await signedIn;
  const json = body && { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const response = await fetch(path, { method, ...json }).catch(() => Promise.reject(unreachable()));
  if (response.status === 401) return signIn().then(() => send(method, path, body));
  if (!response.ok) throw problem(response.status, await response.json().catch(() => null));
  return response;
}

export async function call(method, path, body) {
  const response = await send(method, path, body);
  return response.status === 204 ? null : response.json().catch(() => Promise.reject(unreachable()));
}

// Fetched first, so that a refusal is shown as a message and not saved as the file.
export async function download(address, name) {
  const href = URL.createObjectURL(await (await send("GET", address)).blob());
  element("a", { href, download: name }).click();
}

// Not fetch, which cannot report an upload's progress.
export function upload(file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(unreachable());
    request.onabort = () => resolve(null);
    request.onload = () => {
      if (request.status === 401) resolve(signIn().then(() => upload(file, onProgress, signal)));
      else if (request.status === 201) resolve(request.response);
      else reject(problem(request.status, request.response));
    };
    signal.onabort = () => request.abort();
    request.open("POST", `/uploads?name=${encodeURIComponent(file.name)}`);
    request.send(file);
  });
}

// Fetches for as long as the page is open and in view. `onTrouble` hears of each new problem, and of its end.
export async function keepFetching(paths, onTrouble, onAnswers) {
  for (let trouble = null; ; await pause(REFRESH_SECONDS)) {
    if (document.hidden) await new Promise((resume) => addEventListener("visibilitychange", resume, { once: true }));
    const answers = await Promise.all(paths.map((path) => call("GET", path))).catch((problem) => problem);
    if (trouble !== (trouble = answers.message ?? null)) onTrouble(trouble);
    if (!trouble) onAnswers(...answers);
  }
}
