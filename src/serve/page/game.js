// The rules of Chomp, and how positions and bites are written.

/** @typedef {number[]} Position Row lengths, from the poison's row on. */
/** @typedef {{row: number, col: number}} Bite */
/** @typedef {{moves: Bite[], positions: Position[]}} Game `moves[n]` leads from `positions[n]` to the next. */

/** Known strategies answer for bars of any size, but a browser cannot draw them all. */
export const MAX_CELLS = 10_000;

/** @type {(rows: number, cols: number) => Position} */
export const rectangle = (rows, cols) => Array(rows).fill(cols);

/** @type {(position: Position) => number} */
export const cells = (position) => position.reduce((sum, length) => sum + length, 0);

/** @type {(position: Position, cell: Bite) => boolean} */
export const holds = (position, { row, col }) => row >= 0 && col >= 0 && col < (position[row] ?? 0);

/** @type {(bite: Bite, cell: Bite) => boolean} */
export const eats = (bite, cell) => cell.row >= bite.row && cell.col >= bite.col;

/** @type {(a: Bite | null | undefined, b: Bite) => boolean} */
export const same = (a, b) => a?.row === b.row && a.col === b.col;

/** @type {(bite: Bite) => boolean} */
export const isPoison = ({ row, col }) => row === 0 && col === 0;

/** @type {(position: Position, bite: Bite) => Position} */
export const after = (position, bite) =>
  position.map((length, row) => (row < bite.row ? length : Math.min(length, bite.col))).filter((length) => length > 0);

/** @type {(position: Position) => Position} */
export const transposed = (position) =>
  Array.from({ length: position[0] ?? 0 }, (_, col) => position.filter((length) => length > col).length);

/** @type {(position: Position) => boolean} */
export const isFullBar = (position) => position.length > 1 && position[0] > 1 && position[0] === position.at(-1);

/** @type {(position: Position) => string} */
export const write = (position) =>
  isFullBar(position) ? `${position.length}x${position[0]}` : position.join(",") || "0";

/**
 * Reads what `write` writes, so that a bar can be drawn before any answer. Other text is for the server.
 * @param {string} text
 * @returns {Position | null}
 */
export function read(text) {
  const sides = /^([1-9]\d{0,3})x([1-9]\d{0,3})$/.exec(text);
  if (sides) return rectangle(Number(sides[1]), Number(sides[2]));
  if (!/^[1-9]\d{0,3}(,[1-9]\d{0,3})*$/.test(text)) return null;
  const rows = text.split(",").map(Number);
  return rows.every((length, row) => row === 0 || length <= rows[row - 1]) ? rows : null;
}

/**
 * The position, if it is small enough to draw.
 * @param {Position} position
 */
export function drawable(position) {
  if (cells(position) <= MAX_CELLS) return position;
  throw new Error(`This bar has ${cells(position).toLocaleString("en")} cells, which is too many to draw.`);
}

/**
 * Plays the moves up to the first that is not on the bar.
 * @param {Position} start
 * @param {Bite[]} moves
 * @returns {Game}
 */
export function replay(start, moves) {
  const positions = [start];
  for (const bite of moves) {
    const position = positions[positions.length - 1];
    if (!holds(position, bite)) break;
    positions.push(after(position, bite));
  }
  return { moves: moves.slice(0, positions.length - 1), positions };
}

/**
 * For each cell of a finished game's first position, the number of the move that ate it, from 1.
 * @param {Game} game
 */
export function matchGrid({ moves, positions }) {
  return positions[0].map((length, row) =>
    Array.from({ length }, (_, col) => moves.findIndex((bite) => eats(bite, { row, col })) + 1),
  );
}
