// Trading the server's token for a cookie, from a link's fragment or from the sign-in form.
import { find } from "./dom.js";

async function trade(token) {
  const request = { method: "POST", headers: { authorization: `Bearer ${token.trim()}` } };
  return fetch("/session", request).then((response) => response.ok, () => false);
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
      if (await trade(find("#token").value)) {
        asking = null;
        event.target.reset();
        dialog.close();
        resolve();
      } else {
        find(".wrong", dialog).textContent = "That is not this server's token. Copy it again, whole.";
      }
    };
  }));
}
