// The whole of a board that does not fit, in small, with a frame around what is in view. Pressing or dragging moves that.

import { byId, make } from "./dom.js";
import { runs } from "./game.js";
import { centre } from "./viewport.js";

/** @import { Scene } from "./board.js" */
/** @import { Box } from "./viewport.js" */

/** It shows when less than this share of a side is in view. */
const MOST_IN_VIEW = 0.75;

const overview = byId("overview");
const lens = make("div", { class: "lens" });

let sides = { rows: 1, cols: 1, flip: false };

/** @type {(share: number) => string} */
const percent = (share) => `${100 * Math.max(0, Math.min(share, 1))}%`;

/** @type {(element: HTMLElement, box: Box) => HTMLElement} */
function place(element, { top, bottom, left, right }) {
  const { rows, cols } = sides;
  element.style.inset = [top / rows, 1 - right / cols, 1 - bottom / rows, left / cols].map(percent).join(" ");
  return element;
}

/** @param {Scene} scene */
export function drawOverview({ shape, live, flip, marks = [] }) {
  sides = { rows: shape.length, cols: shape[0] ?? 0, flip };
  const corners = ["0 0"];
  let row = 0;
  for (const [length, times] of runs(live)) {
    for (const y of [row, (row += times)]) corners.push(`${percent(length / sides.cols)} ${percent(y / sides.rows)}`);
  }
  const left = make("div", { class: "left" });
  left.style.clipPath = `polygon(${corners}, 0 ${percent(row / sides.rows)})`;
  const dots = marks.map(({ row, col }) =>
    place(make("div", { class: "mark" }), { top: row + 0.5, bottom: row + 0.5, left: col + 0.5, right: col + 0.5 }),
  );
  overview.classList.toggle("flipped", flip);
  overview.replaceChildren(left, lens, ...dots);
}

/** @param {Box | null} view */
export function moveLens(view) {
  const down = view ? (view.bottom - view.top) / sides.rows : 1;
  const across = view ? (view.right - view.left) / sides.cols : 1;
  overview.hidden = Math.min(down, across) >= MOST_IN_VIEW;
  byId("frame").classList.toggle("upright", !overview.hidden && sides.rows > sides.cols);
  if (view) place(lens, view);
}

/** @param {PointerEvent} event */
function follow({ clientX, clientY }) {
  const { left, top, bottom, width, height } = overview.getBoundingClientRect();
  const down = sides.flip ? bottom - clientY : clientY - top;
  centre({ row: (down / height) * sides.rows - 0.5, col: ((clientX - left) / width) * sides.cols - 0.5 });
}

overview.addEventListener("pointerdown", (event) => {
  overview.setPointerCapture(event.pointerId);
  follow(event);
});
overview.addEventListener("pointermove", (event) => overview.hasPointerCapture(event.pointerId) && follow(event));
