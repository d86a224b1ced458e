// The grid in the middle of the page, with its axes, pointer and keys. Bars, match grids and the map are drawn on it.

import { byId, make, reveal } from "./dom.js";
import { holds, same } from "./game.js";

/** @import { Bite, Position } from "./game.js" */

/**
 * @typedef {object} Scene
 * @property {"bar" | "match" | "map"} kind
 * @property {string} label
 * @property {Position} shape All the cells.
 * @property {Position} live Those that can be pointed at.
 * @property {boolean} flip
 * @property {number} origin The first number on the axes.
 * @property {(element: HTMLElement, cell: Bite) => void} paint
 * @property {(cell: Bite | null) => string} point Shows what is pointed at, and returns the caption.
 * @property {(cell: Bite) => void} pick
 */

const tray = byId("tray");
const board = byId("board");
const caption = byId("caption");

/** @type {Scene | null} */
let scene = null;
/** @type {HTMLButtonElement[][]} */
let elements = [];
/** @type {Bite | null} */
let pointed = null;
/** The one cell that Tab stops at. */
let cursor = { row: 0, col: 0 };

/** @param {(element: HTMLButtonElement, cell: Bite) => void} visit */
export function eachCell(visit) {
  elements.forEach((line, row) => line.forEach((element, col) => visit(element, { row, col })));
}

/** @param {Scene} next */
function build({ shape, origin }) {
  const cols = shape[0] ?? 0;
  const tick = (/** @type {number} */ n) => make("span", { class: "tick", "aria-hidden": "true" }, String(n + origin));
  elements = shape.map((length, row) =>
    Array.from({ length }, (_, col) =>
      make("button", { role: "gridcell", "data-row": `${row}`, "data-col": `${col}` }),
    ),
  );
  board.style.setProperty("--rows", String(shape.length));
  board.style.setProperty("--cols", String(cols));
  board.replaceChildren(
    make("div", { class: "axis", "aria-hidden": "true" }, ...Array.from({ length: cols }, (_, col) => tick(col))),
    ...elements.map((line, row) => make("div", { role: "row" }, tick(row), ...line)),
  );
  cursor = { row: 0, col: 0 };
  pointed = null;
}

/** @type {(live: Position, cell: Bite) => Bite} */
function nearest(live, { row, col }) {
  const within = Math.max(0, Math.min(row, live.length - 1));
  return { row: within, col: Math.max(0, Math.min(col, (live[within] ?? 0) - 1)) };
}

/** Draws a scene. The cells are kept if its shape is the last one's, so that they can fade. @param {Scene} next */
export function draw(next) {
  const focused = board.contains(document.activeElement);
  const rebuilt = scene?.kind !== next.kind || String(scene.shape) !== String(next.shape);
  const turned = scene?.flip !== next.flip;
  if (rebuilt) build(next);
  scene = next;
  const sides = [next.shape.length, next.shape[0] ?? 0];
  board.className = next.kind;
  board.classList.toggle("flipped", next.flip);
  board.classList.toggle("strip", Math.min(...sides) <= 6 && Math.max(...sides) >= 40);
  board.setAttribute("aria-label", next.label);
  board.hidden = next.shape.length === 0;
  document.body.dataset.board = next.kind;
  cursor = nearest(next.live, cursor);
  eachCell((element, cell) => {
    element.className = "cell";
    element.disabled = !holds(next.live, cell);
    element.tabIndex = same(cursor, cell) ? 0 : -1;
    next.paint(element, cell);
  });
  if ((rebuilt || turned) && !board.hidden) reveal(tray, elements[0][0]);
  if (focused) elements[cursor.row]?.[cursor.col].focus({ preventScroll: true });
  point(pointed);
}

export function clear() {
  scene = null;
  elements = [];
  board.replaceChildren();
  board.hidden = true;
  caption.textContent = "";
  delete document.body.dataset.board;
}

/** @param {Bite | null} cell */
export function point(cell) {
  pointed = cell;
  if (scene) caption.textContent = scene.point(cell && holds(scene.live, cell) ? cell : null);
}

/** Scrolls a large board to a cell. @param {Bite} cell */
export function scrollTo({ row, col }) {
  const element = elements[row]?.[col];
  if (element) reveal(tray, element);
}

/**
 * Makes an element outside the board point at a cell while it is hovered or focused.
 * @param {HTMLElement} element
 * @param {Bite} cell
 */
export function pointsAt(element, cell) {
  const enter = () => {
    point(cell);
    scrollTo(cell);
  };
  element.addEventListener("pointerenter", (event) => event.pointerType !== "touch" && enter());
  element.addEventListener("focus", () => element.matches(":focus-visible") && enter());
  for (const type of ["pointerleave", "blur", "click"]) element.addEventListener(type, () => point(null));
  return element;
}

/** @param {Event} event */
function cellOf({ target }) {
  const element = target instanceof Element ? target.closest(".cell") : null;
  return element instanceof HTMLElement ? { row: Number(element.dataset.row), col: Number(element.dataset.col) } : null;
}

function fadeEdges() {
  const { scrollLeft: left, scrollTop: above } = tray;
  const right = tray.scrollWidth - tray.clientWidth - left;
  const below = tray.scrollHeight - tray.clientHeight - above;
  tray.classList.toggle("scrolls", Math.max(left, right, above, below) > 1);
  for (const [edge, hidden] of Object.entries({ left, right, above, below })) {
    tray.style.setProperty(`--${edge}`, `${Math.max(0, Math.min(hidden, 40))}px`);
  }
}

tray.addEventListener("scroll", fadeEdges);
const resizes = new ResizeObserver(fadeEdges);
for (const element of [tray, board]) resizes.observe(element);

// A finger cannot hover, so its preview would stay on after the tap.
board.addEventListener("pointerover", (event) => point(event.pointerType === "touch" ? null : cellOf(event)));
board.addEventListener("pointerleave", () => point(null));
board.addEventListener("focusout", () => point(null));

board.addEventListener("focusin", (event) => {
  const cell = cellOf(event);
  if (!cell) return;
  elements[cursor.row][cursor.col].tabIndex = -1;
  cursor = cell;
  elements[cell.row][cell.col].tabIndex = 0;
  if (elements[cell.row][cell.col].matches(":focus-visible")) point(cell);
});

board.addEventListener("click", (event) => {
  const cell = cellOf(event);
  if (cell && scene && holds(scene.live, cell)) scene.pick(cell);
});

board.addEventListener("keydown", (event) => {
  if (!scene || event.altKey || event.ctrlKey || event.metaKey) return;
  const { row, col } = cursor;
  const down = scene.flip ? -1 : 1;
  const target = {
    ArrowLeft: { row, col: col - 1 },
    ArrowRight: { row, col: col + 1 },
    ArrowUp: { row: row - down, col },
    ArrowDown: { row: row + down, col },
    Home: { row, col: 0 },
    End: { row, col: Infinity },
  }[event.key];
  if (!target) return;
  event.preventDefault();
  const cell = nearest(scene.live, target);
  elements[cell.row][cell.col].focus();
  point(cell);
});
