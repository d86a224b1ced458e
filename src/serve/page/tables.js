// What the server's tables cover.

import { byId } from "./dom.js";
import { cells, rectangle } from "./game.js";
import { count, listed } from "./words.js";

/** @import { Table } from "./api.js" */

const USUAL = { rows: 5, cols: 8 };
const NAMED = 3;

/** The most of the usual bar that a table covers. @param {Table[]} tables */
export function firstBar(tables) {
  const bars = tables.map(({ rows, cols }) =>
    rectangle(Math.min(rows, cols, USUAL.rows), Math.min(Math.max(rows, cols), USUAL.cols)),
  );
  return bars.sort((a, b) => cells(b) - cells(a))[0] ?? rectangle(2, USUAL.cols);
}

/** @param {Table[]} tables */
export function showTables(tables) {
  const names = [...tables]
    .sort((a, b) => b.positions - a.positions)
    .map(({ rows, cols, kind }) => `${rows}×${cols}${kind === "outcomes" ? " (outcomes only)" : ""}`);
  const more = names.length > NAMED ? [`${names.length - NAMED} more`] : [];
  const size = tables.length === 1 ? ` · ${count(tables[0].positions, "position")}` : "";
  byId("tables").textContent = names.length
    ? `Solved to ${listed([...names.slice(0, NAMED), ...more], "conjunction")}${size}`
    : "";
}
