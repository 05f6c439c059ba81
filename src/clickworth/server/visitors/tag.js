// clickworth's tag. It sends nothing and stores nothing until the page pushes ["consent", true].
(() => {
  const script = document.currentScript, early = window.clickworth || [];
  if (!Array.isArray(early)) return; // loaded twice
  const ID = "clickworth.id", SYNCED = "clickworth.synced", DAY = 864e5, MOST_HELD = 50;
  const CLICK_IDS = ["gclid", "msclkid", "fbclid"];
  const address = (path) => new URL(path, script.src);
  const random = () => crypto.getRandomValues(new BigUint64Array(2)).reduce((s, n) => s + n.toString(36), "");
  const storage = (verb, ...args) => {
    try { return localStorage[verb](...args); } catch { /* blocked: the id lasts for this page */ }
  };
  let id, account, refused, lastClick, held = [], askers = [];

  const send = (events, sender, wait) => {
    if (sender !== id) return;
    const retry = () => wait < 2e4 && setTimeout(send, wait, events, sender, wait * 4);
    fetch(address("events"), { method: "POST", body: JSON.stringify(events), keepalive: true, credentials: "omit" })
      .then((reply) => reply.status > 499 && retry(), retry);
  };
  const sync = () => {
    if (!script.dataset.sync || Date.now() - storage("getItem", SYNCED) < DAY) return;
    storage("setItem", SYNCED, Date.now());
    for (const exchange of script.dataset.sync.split(","))
      new Image().src = address("sync?" + new URLSearchParams({ exchange: exchange.trim(), visitor: id, consent: 1 }));
  };
  const flush = () => {
    if (!id) return;
    const events = held.splice(0).map((event) => ({ ...event, anonymous_id: id, user_id: account }));
    if (events.length) send(events, id, 1000);
    sync();
    askers.splice(0).forEach((ask) => ask(id));
  };
  const click = () => { // an ad's click id goes with the first event at its address
    if (lastClick === (lastClick = location.search)) return;
    return Object.fromEntries([...new URLSearchParams(lastClick)].filter(([key]) => CLICK_IDS.includes(key)));
  };
  const stop = () => { id = account = lastClick = undefined; refused = true; held = []; };

  const commands = {
    consent(given) {
      if (given !== true) {
        const known = id || storage("getItem", ID); // one last word, so that the id stays out of all exports
        if (known) navigator.sendBeacon(address("events"), JSON.stringify({ event: "ads_opt_out", anonymous_id: known }));
        stop();
        [ID, SYNCED].forEach((key) => storage("removeItem", key));
      } else if (!id) {
        storage("setItem", ID, id = storage("getItem", ID) || random());
        if (refused) { refused = false; commands.page(); }
      }
    },
    track(event, { item_id, category = document.title } = {}) {
      if (!refused && held.length < MOST_HELD) held.push({ event, item_id, category, ...click(), message_id: random() });
    },
    page(details) { commands.track("page_view", details); },
    identify(name) { account = name; if (name != null) commands.track("identify"); },
    visitor(ask) { askers.push(ask); },
  };
  const push = ([name, ...args]) => { commands[name](...args); queueMicrotask(flush); };

  addEventListener("storage", () => id && storage("getItem", ID) !== id && stop()); // withdrawn in another tab
  window.clickworth = { push };
  commands.page();
  early.forEach(push);
})();
