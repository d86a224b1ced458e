// The numbered grid of a finished game.

import { go } from "./address.js";
import * as board from "./board.js";
import { icon, make } from "./dom.js";
import { isPoison, matchGrid, same } from "./game.js";
import { biteName } from "./words.js";

/** @import { Game } from "./game.js" */
/** @import { Route } from "./address.js" */

/**
 * @param {Route} route
 * @param {Game} game
 * @param {string[]} players Who moved first, and who second.
 * @param {number[]} mistakes Move numbers, from 1.
 */
export function drawMatch(route, game, players, mistakes = []) {
  const grid = matchGrid(game);
  const story = (/** @type {number} */ n) =>
    `Move ${n}: ${players[(n - 1) % 2]} bit ${biteName(game.moves[n - 1])}${mistakes.includes(n) ? ", a mistake" : ""}.`;
  board.draw({
    kind: "match",
    label: "Match grid: the move that ate each cell",
    shape: game.positions[0],
    live: game.positions[0],
    flip: route.flip,
    origin: 0,
    paint(element, cell) {
      const n = grid[cell.row][cell.col];
      element.classList.toggle("second", n % 2 === 0);
      element.classList.toggle("mistake", mistakes.includes(n));
      element.classList.toggle("bitten", same(game.moves[n - 1], cell));
      element.classList.toggle("poison", isPoison(cell));
      element.classList.toggle("row-edge", grid[cell.row - 1]?.[cell.col] !== n);
      element.classList.toggle("col-edge", grid[cell.row][cell.col - 1] !== n);
      element.setAttribute("aria-label", `${biteName(cell)}. ${story(n)}`);
      element.replaceChildren(...(isPoison(cell) ? [icon("skull")] : []), make("span", {}, String(n)));
    },
    point(pointed) {
      const n = pointed ? grid[pointed.row][pointed.col] : 0;
      board.eachCell((element, { row, col }) => element.classList.toggle("pointed", grid[row][col] === n));
      return n ? story(n) : "Each cell has the number of the move that ate it. Pick one to explore that move.";
    },
    pick: ({ row, col }) => go({ ...route, view: "explore", at: grid[row][col] - 1 }),
  });
}
