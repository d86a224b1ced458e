// What a user sees on the page, and does to it.

import { until } from "./harness.js";

export const name = ({ row, col }) => `(${row},${col})`;

export const cell = (page, row, col) => page.locator(`#board [data-row="${row}"][data-col="${col}"]`);

export const press = (page, label) => page.getByRole("button", { name: label, exact: true }).click();

export const shows = (page, selector, text) => until(() => page.locator(selector).textContent(), text);

export const isAt = (page, fragment) => until(() => page.evaluate(() => location.hash), fragment);

/** Waits for the verdict, and so for the hints. */
export const judged = (page) => shows(page, "#verdict", /^The player to move/);

/** Waits until the bar that is drawn has these row lengths. */
export function hasBar(page, position) {
  const lengths = (rows) => rows.map((row) => row.querySelectorAll(".cell:enabled").length).filter(Boolean);
  return until(() => page.locator("#board.bar [role=row]").evaluateAll(lengths), position);
}

/** The names of the board's cells that match a selector. */
export function cellsThat(page, selector) {
  const names = (cells) => cells.map(({ dataset }) => `(${dataset.row},${dataset.col})`);
  return page.locator(`#board .cell${selector}`).evaluateAll(names);
}

/** The numbers on the board's cells, row by row, with 0 for none. */
export function numbers(page) {
  const read = (rows) => rows.map((row) => [...row.querySelectorAll(".cell")].map((cell) => Number(cell.textContent)));
  return page.locator("#board [role=row]").evaluateAll(read);
}

export async function type(page, text) {
  await page.getByLabel("Position", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}
