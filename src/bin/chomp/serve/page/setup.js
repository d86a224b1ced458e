// The forms that set a size or take a typed position.

import { current, go, startingAt } from "./address.js";
import { showStage } from "./clicks.js";
import { byId } from "./dom.js";

const fields = ["typed", "rows", "cols"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
const [typed, rows, cols] = fields;

/** The fields that the user has changed and not yet sent, which the page leaves alone. */
const edited = new Set();

/** @type {(field: HTMLInputElement, text: string) => void} */
function fill(field, text) {
  field.dataset.usual = text;
  if (!edited.has(field)) field.value = text;
}

/** @param {string} text */
export const fillPosition = (text) => fill(typed, text);

/** The size is the whole bar's, and does not shrink as that is eaten. @param {import("./game.js").Position} start */
export function fillSize(start) {
  fill(rows, String(start.length || ""));
  fill(cols, String(start[0] ?? ""));
}

/** Drops what was typed, and gives the keys back to the page. */
function leave() {
  edited.clear();
  for (const field of fields) field.value = field.dataset.usual ?? "";
  byId("stage").focus({ preventScroll: true });
}

/** @type {(event: SubmitEvent, text: string) => void} */
function submit(event, text) {
  event.preventDefault();
  leave();
  go(startingAt(current(), text.trim()));
  showStage();
}

byId("position-form").addEventListener("submit", (event) => submit(event, typed.value));
byId("size-form").addEventListener("submit", (event) => submit(event, `${rows.valueAsNumber}x${cols.valueAsNumber}`));

for (const field of fields) {
  field.addEventListener("input", () => edited.add(field));
  field.addEventListener("keydown", (event) => event.key === "Escape" && leave());
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !typed.offsetParent) return;
  event.preventDefault();
  typed.focus();
  typed.select();
});
