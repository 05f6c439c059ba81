// Trading the server's token for a cookie, from a link's fragment or from the sign-in form, and signing out.
import { find } from "./dom.js";

export const AWAY = "clickworth is not answering. Check that it is still running, then try again.";
const WRONG = "That is not this server's token. Copy it again, whole.";
const REFUSALS = { 401: WRONG, 429: "That was too many attempts. Wait a moment, then try again." };

// Resolves to what went wrong, or to nothing.
async function trade(token) {
  if (!/^[ -~]+$/.test(token)) return WRONG; // no header could carry it
  const request = { method: "POST", headers: { authorization: `Bearer ${token}` } };
  return fetch("/session", request).then(({ ok, status }) => (ok ? null : (REFUSALS[status] ?? AWAY)), () => AWAY);
}

const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) history.replaceState(null, "", location.pathname);
export const signedIn = linked && trade(linked);

let asking = null;

export function signIn() {
  const dialog = find("#sign-in");
  return (asking ??= new Promise((resolve) => {
    dialog.onclose = () => asking && dialog.showModal();
    dialog.showModal();
    find("form", dialog).onsubmit = async (event) => {
      event.preventDefault();
      if ((find(".wrong", dialog).textContent = await trade(find("#token").value.trim()))) return;
      asking = null;
      event.target.reset();
      dialog.close();
      resolve();
    };
  }));
}

find("#sign-out")?.addEventListener("click", async ({ target }) => {
  const status = await fetch("/session", { method: "DELETE" }).then((response) => response.status, () => 0);
  if (status !== 204 && status !== 401) return (target.textContent = "Not signed out: try again");
  sessionStorage.clear();
  location.assign("/");
});
