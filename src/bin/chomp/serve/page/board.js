// The grid in the middle of the page, with its axes, pointer and keys. Bars, match grids and the map are drawn on it.
// Only the cells in view, and a margin around them, are elements.

import { byId, make } from "./dom.js";
import { holds, same } from "./game.js";
import { recall, remember } from "./memory.js";
import { drawOverview, moveLens } from "./overview.js";
import * as viewport from "./viewport.js";

/** @import { Bite, Position } from "./game.js" */
/** @import { Box } from "./viewport.js" */

/**
 * @typedef {object} Scene
 * @property {"bar" | "match" | "map"} kind
 * @property {string} label
 * @property {Position} shape All the cells.
 * @property {Position} live Those that can be pointed at.
 * @property {boolean} flip
 * @property {number} origin The first number on the axes.
 * @property {number} [digits] The most that a cell must have room for.
 * @property {Bite[]} [marks] The cells that the overview shows.
 * @property {boolean} [keepsPlace] Whether it opens where it was left.
 * @property {(element: HTMLElement, cell: Bite) => void} paint
 * @property {(cell: Bite | null) => string} point Shows what is pointed at, and returns the caption.
 * @property {(cell: Bite) => void} pick
 */

/** The elements reach at least this many cells past the view, and end on a multiple of it. */
const MARGIN = 8;

/** The width of a digit on an axis, and the least space between two numbers. */
const DIGIT_PX = 7;
const SPACE_PX = 7;

const [tray, board, caption, axis, rowsBefore, rowsAfter] = [
  "tray",
  "board",
  "caption",
  "axis",
  "rows-before",
  "rows-after",
].map(byId);

/** @type {Scene | null} */
let scene = null;
/** @type {{element: HTMLButtonElement, cell: Bite}[]} */
let drawn = [];
/** Tells whether the elements are those that the view needs. */
let drawnFor = "";
/** @type {Bite | null} */
let pointed = null;
/** The one cell that Tab stops at. */
let cursor = { row: 0, col: 0 };

/** @param {(element: HTMLButtonElement, cell: Bite) => void} visit */
export function eachCell(visit) {
  for (const { element, cell } of drawn) visit(element, cell);
}

/** @param {Bite} wanted */
const elementAt = (wanted) => drawn.find(({ cell }) => same(wanted, cell))?.element;

/** @type {(from: number, to: number) => number[]} */
const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, n) => from + n);

/** @type {(text: string | number) => HTMLElement} */
const tick = (text) => make("span", { class: "tick", "aria-hidden": "true" }, String(text));

/** @type {(scene: Scene, box: Box, step: number) => void} */
function build({ shape, origin }, { top, bottom, left, right }, step) {
  drawn = [];
  const rows = range(top, bottom).map((row) => {
    const cells = range(left, Math.min(right, shape[row])).map((col) => {
      const place = { "data-row": `${row}`, "data-col": `${col}`, "aria-colindex": `${col + 1}` };
      const element = make("button", { role: "gridcell", ...place });
      drawn.push({ element, cell: { row, col } });
      return element;
    });
    return make("div", { role: "row", "aria-rowindex": `${row + 1}` }, tick(row + origin), ...cells);
  });
  const numbers = range(left + origin, right + origin).map((n) => tick(n % step === 0 ? n : ""));
  axis.replaceChildren(byId("corner"), ...numbers);
  board.replaceChildren(axis, rowsBefore, ...rows, rowsAfter);
  const skipped = { "--rows-before": top, "--rows-after": shape.length - bottom, "--cols-before": left };
  for (const [name, count] of Object.entries(skipped)) board.style.setProperty(name, String(count));
}

/** @type {(live: Position, cell: Bite) => Bite} */
function nearest(live, { row, col }) {
  const within = Math.max(0, Math.min(row, live.length - 1));
  return { row: within, col: Math.max(0, Math.min(col, (live[within] ?? 0) - 1)) };
}

/** The cells to make elements for. @type {(view: Box, shape: Position) => Box} */
function around(view, shape) {
  const from = (/** @type {number} */ n) => Math.max(0, MARGIN * Math.floor(n / MARGIN - 1));
  const to = (/** @type {number} */ n) => MARGIN * Math.ceil(n / MARGIN + 1);
  const [bottom, right] = [Math.min(shape.length, to(view.bottom)), Math.min(shape[0], to(view.right))];
  return { top: Math.min(from(view.top), bottom), bottom, left: Math.min(from(view.left), right), right };
}

/** Makes the elements that the view needs. They are kept if they can be, so that they can fade. */
function refresh(repaints = false) {
  if (!scene || board.hidden) return moveLens(null);
  const { shape, live, paint, origin } = scene;
  const [view, focused] = [viewport.visible(), board.contains(document.activeElement)];
  const box = around(view, shape);
  const room = String(box.right + origin - 1).length * DIGIT_PX + SPACE_PX;
  const step = [1, 2].find((step) => step * viewport.cellSize() >= room) ?? 5;
  const wanted = JSON.stringify([box, step]);
  const isStale = wanted !== drawnFor;
  if (isStale) build(scene, box, step);
  drawnFor = wanted;
  if (isStale || repaints) {
    cursor = nearest(live, cursor);
    if (!elementAt(cursor)) cursor = nearest(live, { row: Math.ceil(view.top), col: Math.ceil(view.left) });
    eachCell((element, cell) => {
      element.className = "cell";
      element.disabled = !holds(live, cell);
      element.tabIndex = same(cursor, cell) ? 0 : -1;
      paint(element, cell);
    });
    if (focused) (elementAt(cursor) ?? board).focus({ preventScroll: true });
    point(pointed);
  }
  moveLens(view);
  viewport.fadeEdges();
}

/** Sizes the board for a scene, and opens it at the poison or where it was left. @param {Scene} next */
function lay(next) {
  const [rows, cols] = [next.shape.length, next.shape[0] ?? 0];
  board.className = next.kind;
  board.classList.toggle("flipped", next.flip);
  board.classList.toggle("strip", Math.min(rows, cols) <= 6 && Math.max(rows, cols) >= 40);
  board.setAttribute("aria-rowcount", String(rows));
  board.setAttribute("aria-colcount", String(cols));
  board.hidden = rows === 0;
  document.body.dataset.board = next.kind;
  const numbers = { "--rows": rows, "--cols": cols, "--row-digits": String(rows).length, "--digits": next.digits ?? 0 };
  for (const [name, n] of Object.entries(numbers)) board.style.setProperty(name, String(n));
  [drawnFor, pointed, cursor] = ["", null, { row: 0, col: 0 }];
  // With all its rows skipped, it has its full height before it has any elements.
  build(next, { top: 0, bottom: 0, left: 0, right: 0 }, 1);
  const [row, col] = (next.keepsPlace ? recall(next.kind) : "").split(" ").map(Number);
  viewport.centre({ row: row || 0, col: col || 0 });
}

/** @param {Scene} next */
export function draw(next) {
  const focused = board.contains(document.activeElement);
  const isNew = scene?.kind !== next.kind || scene.flip !== next.flip || String(scene.shape) !== String(next.shape);
  const turned = scene?.kind === next.kind && scene.flip !== next.flip && cursor;
  scene = next;
  if (isNew) lay(next);
  if (turned) cursor = turned;
  if (focused && isNew) board.focus({ preventScroll: true });
  board.setAttribute("aria-label", next.label);
  drawOverview(next);
  refresh(true);
}

export function clear() {
  scene = null;
  drawn = [];
  board.replaceChildren(axis, rowsBefore, rowsAfter);
  board.hidden = true;
  caption.textContent = "";
  delete document.body.dataset.board;
  refresh();
}

/** @param {Bite | null} cell */
export function point(cell) {
  pointed = cell;
  if (scene) caption.textContent = scene.point(cell && holds(scene.live, cell) ? cell : null);
}

/** Scrolls a large board to a cell. @param {Bite} cell */
export function scrollTo(cell) {
  viewport.reveal(cell);
  refresh();
}

/** Where the board is scrolled to, which shows whether the user has moved it. */
export const place = () => `${tray.scrollLeft} ${tray.scrollTop}`;

/**
 * Makes an element outside the board point at a cell while it is hovered or focused.
 * @param {HTMLElement} element
 * @param {Bite} cell
 */
export function pointsAt(element, cell) {
  const enter = () => {
    scrollTo(cell);
    point(cell);
  };
  // A list that appears under a resting pointer must not move the board.
  element.addEventListener("pointermove", (event) => event.pointerType !== "touch" && !same(pointed, cell) && enter());
  element.addEventListener("focus", () => element.matches(":focus-visible") && enter());
  for (const type of ["pointerleave", "blur", "click"]) element.addEventListener(type, () => point(null));
  return element;
}

/** @param {Event} event */
function cellOf({ target }) {
  const element = target instanceof Element ? target.closest(".cell") : null;
  return element instanceof HTMLElement ? { row: Number(element.dataset.row), col: Number(element.dataset.col) } : null;
}

tray.addEventListener("scroll", () => {
  refresh();
  if (!scene?.keepsPlace) return;
  const { top, bottom, left, right } = viewport.visible();
  remember(scene.kind, `${(top + bottom - 1) / 2} ${(left + right - 1) / 2}`);
});

// The overview changes the tray's size, which an observer may not do while it is being told of a change.
const resizes = new ResizeObserver(() => requestAnimationFrame(() => refresh()));
for (const element of [tray, board]) resizes.observe(element);

// A finger cannot hover, so its preview would stay on after the tap.
board.addEventListener("pointerover", (event) => point(event.pointerType === "touch" ? null : cellOf(event)));
board.addEventListener("pointerleave", () => point(null));
board.addEventListener("focusout", () => point(null));

board.addEventListener("focusin", (event) => {
  const cell = cellOf(event);
  if (!cell) return;
  cursor = cell;
  eachCell((element, other) => (element.tabIndex = same(cursor, other) ? 0 : -1));
  if (elementAt(cell)?.matches(":focus-visible")) point(cell);
});

board.addEventListener("click", (event) => {
  const cell = cellOf(event);
  if (cell && scene && holds(scene.live, cell)) scene.pick(cell);
});

board.addEventListener("keydown", (event) => {
  if (!scene || event.altKey || event.ctrlKey || event.metaKey) return;
  const { row, col } = cursor;
  const down = scene.flip ? -1 : 1;
  const { top, bottom, left, right } = viewport.visible();
  const isTall = scene.shape.length > scene.shape[0];
  const page = isTall
    ? { rows: down * Math.floor(bottom - top), cols: 0 }
    : { rows: 0, cols: Math.floor(right - left) };
  const target = {
    ArrowLeft: { row, col: col - 1 },
    ArrowRight: { row, col: col + 1 },
    ArrowUp: { row: row - down, col },
    ArrowDown: { row: row + down, col },
    Home: { row, col: 0 },
    End: { row, col: Infinity },
    PageUp: { row: row - page.rows, col: col - page.cols },
    PageDown: { row: row + page.rows, col: col + page.cols },
  }[event.key];
  if (!target) return;
  event.preventDefault();
  const cell = nearest(scene.live, target);
  scrollTo(cell);
  elementAt(cell)?.focus();
  point(cell);
});
