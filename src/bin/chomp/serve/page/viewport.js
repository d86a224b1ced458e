// Which of the board's cells are in view, and scrolling to others. All distances are in cells.

import { byId } from "./dom.js";

/** @import { Bite } from "./game.js" */

/** Rows count from the poison's, whichever way up the board is. @typedef {{top: number, bottom: number, left: number, right: number}} Box */

const tray = byId("tray");
const board = byId("board");

const isFlipped = () => board.classList.contains("flipped");

/** A cell's side in pixels, which the style sheet chooses. */
export const cellSize = () => byId("rows-before").getBoundingClientRect().width || 1;

/** The cells that show, clear of the numbers that stay at the tray's edges. @returns {Box} */
export function visible() {
  const [outer, inner, corner] = [tray, board, byId("corner")].map((element) => element.getBoundingClientRect());
  const size = cellSize();
  const left = (outer.left - inner.left) / size;
  const top = (isFlipped() ? inner.bottom - outer.top - tray.clientHeight : outer.top - inner.top) / size;
  const [width, height] = [(tray.clientWidth - corner.width) / size, (tray.clientHeight - corner.height) / size];
  return { top, bottom: top + height, left, right: left + width };
}

/** @type {(rows: number, cols: number) => void} */
const scrollBy = (rows, cols) => tray.scrollBy(cols * cellSize(), (isFlipped() ? -rows : rows) * cellSize());

/** @param {Bite} cell */
export function centre({ row, col }) {
  const { top, bottom, left, right } = visible();
  scrollBy(row + 0.5 - (top + bottom) / 2, col + 0.5 - (left + right) / 2);
}

/** How far to scroll along one side to show a cell. A far one goes to the middle. @type {(at: number, from: number, to: number) => number} */
function wayTo(at, from, to) {
  const way = Math.min(at - 1 - from, 0) || Math.max(at + 2 - to, 0);
  return Math.abs(way) > 3 ? at + 0.5 - (from + to) / 2 : way;
}

/** @param {Bite} cell */
export function reveal({ row, col }) {
  const { top, bottom, left, right } = visible();
  scrollBy(wayTo(row, top, bottom), wayTo(col, left, right));
}

/** Phones hide scrollbars, so an edge that has no numbers fades where there is more beyond it. */
export function fadeEdges() {
  const { scrollLeft, scrollTop: above } = tray;
  const right = tray.scrollWidth - tray.clientWidth - scrollLeft;
  const below = tray.scrollHeight - tray.clientHeight - above;
  tray.classList.toggle("scrolls", Math.max(scrollLeft, right, above, below) > 1);
  const edges = { right, above: isFlipped() ? above : 0, below: isFlipped() ? 0 : below };
  for (const [edge, hidden] of Object.entries(edges)) {
    tray.style.setProperty(`--${edge}`, `${Math.max(0, Math.min(hidden, 40))}px`);
  }
}
