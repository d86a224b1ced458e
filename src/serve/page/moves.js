// The list of a game's moves.

import { byId, make, refill, reveal } from "./dom.js";
import { biteName } from "./words.js";

/** @import { Bite } from "./game.js" */

const list = byId("moves");

/**
 * @param {Bite[]} moves
 * @param {number} at
 * @param {(at: number) => void} [jump] Makes each move a button.
 */
export function listMoves(moves, at, jump) {
  const labels = [["Start"], ...moves.map((bite, n) => [make("small", {}, `${n + 1}`), " ", biteName(bite)])];
  const items = labels.map((label, n) => {
    const chip = make(jump ? "button" : "span", { class: n > at ? "chip ahead" : "chip" }, ...label);
    if (n === at) chip.setAttribute("aria-current", "step");
    if (jump) {
      // Tab stops only at the current move and its neighbours, since there can be hundreds. Undo and redo reach all.
      chip.tabIndex = Math.abs(n - at) <= 1 ? 0 : -1;
      chip.addEventListener("click", () => jump(n));
    }
    return make("li", {}, chip);
  });
  refill(list, items);
  reveal(list, items[at]);
}
