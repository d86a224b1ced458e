// What this browser tab remembers through a reload, besides its URL.

/** @type {Map<string, string>} */
const kept = new Map();

/** Several explorers can share a host. @param {string} name */
const keyOf = (name) => `chomp ${location.pathname}${location.search} ${name}`;

/** @type {(name: string, text: string) => void} */
export function remember(name, text) {
  kept.set(name, text);
  try {
    sessionStorage.setItem(keyOf(name), text);
  } catch {
    // Storage can be full or forbidden, and then the memory lasts until a reload.
  }
}

/** Gives "" for what was never remembered. @param {string} name */
export function recall(name) {
  try {
    return kept.get(name) ?? sessionStorage.getItem(keyOf(name)) ?? "";
  } catch {
    return "";
  }
}
