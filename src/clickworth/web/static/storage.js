// What the browser keeps of unsaved work. Where storage is full or forbidden, the page works without it.

const PREFIX = "clickworth/1/";

function attempt(storage, use) {
  try {
    return use(window[storage]);
  } catch {
    return null;
  }
}

export function stored(storage, name) {
  const key = PREFIX + name;
  const write = (value) => (store) => (value ? store.setItem(key, JSON.stringify(value)) : store.removeItem(key));
  return {
    get: () => attempt(storage, (store) => JSON.parse(store.getItem(key))),
    set: (value) => attempt(storage, write(value)),
  };
}

export function storedUnder(storage, start) {
  const keys = (attempt(storage, Object.keys) ?? []).filter((key) => key.startsWith(PREFIX + start));
  return keys.sort().map((key) => stored(storage, key.slice(PREFIX.length)));
}
