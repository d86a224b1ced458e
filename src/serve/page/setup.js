// The forms that set a size or take a typed position.

import { current, go, startingAt } from "./address.js";
import * as api from "./api.js";
import { byId } from "./dom.js";
import { drawable, write } from "./game.js";

/** @import { Position } from "./game.js" */

const [typed, rows, cols] = ["typed", "rows", "cols"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
const message = byId("setup-message");

let pending = new AbortController();

/** @param {string} text */
function tell(text, failed = false) {
  message.textContent = text;
  message.classList.toggle("failed", failed);
}

/** Drops a question that is still open, so that its answer cannot replace a newer position. */
export function cancelSetup() {
  pending.abort();
  tell("");
}

/**
 * @param {Position} position
 * @param {string} text
 */
export function fillSetup(position, text = write(position)) {
  typed.value = text;
  rows.value = String(position.length || "");
  cols.value = String(position[0] ?? "");
}

/**
 * The position on show stays until the server has accepted the new one.
 * @param {SubmitEvent} event
 * @param {string} text
 */
async function submit(event, text) {
  event.preventDefault();
  cancelSetup();
  const { signal } = (pending = new AbortController());
  tell("Asking the server…");
  try {
    const { position } = await api.probe(text, signal);
    go(startingAt(current(), write(drawable(position))));
  } catch (error) {
    if (!signal.aborted) tell(error instanceof Error ? error.message : String(error), true);
  }
}

byId("position-form").addEventListener("submit", (event) => submit(event, typed.value));
byId("size-form").addEventListener("submit", (event) => submit(event, `${rows.valueAsNumber}x${cols.valueAsNumber}`));

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !typed.offsetParent) return;
  event.preventDefault();
  typed.focus();
  typed.select();
});
