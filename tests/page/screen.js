// What a user sees on the page, and does to it.

import { setTimeout as pause } from "node:timers/promises";
import { until } from "./harness.js";

export const name = ({ row, col }) => `(${row},${col})`;

export const cell = (page, row, col) => page.locator(`#board [data-row="${row}"][data-col="${col}"]`);

export const press = (page, label) => page.getByRole("button", { name: label, exact: true }).click();

/** Clicks twice, with a pause that lets the first click's answer appear under the second. */
export async function doubleClick(locator) {
  if (process.env.CHOMP_BROWSER !== "firefox") return locator.dblclick({ delay: 150 });
  const page = locator.page();
  await until(() => locator.isEnabled(), true);
  await locator.hover();
  const point = await locator.evaluate((element) => {
    // Firefox's driver scrolls even to what is in view, and a page that then shrinks would move under the mouse.
    scrollTo({ top: 0, behavior: "instant" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  });
  await page.mouse.click(...point);
  await pause(150);
  // Firefox counts a driver's clicks by the clock, so on a busy machine both would be first clicks.
  await page.evaluate((point) => {
    const click = new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true });
    document.elementFromPoint(...point).dispatchEvent(click);
  }, point);
}

export const shows = (page, selector, text) => until(() => page.locator(selector).textContent(), text);

export const isAt = (page, fragment) => until(() => page.evaluate(() => location.hash), fragment);

export const tab = (page, name) => page.getByRole("link", { name, exact: true }).click();

/** Waits for the verdict, and for every bite's hint. */
export async function judged(page) {
  await shows(page, "#verdict", /^The (first|second) player wins/);
  await until(() => cellsThat(page, ":enabled:not(:has(svg, .plies))"), []);
}

/** Whether all of an element is on the screen, with nothing over its middle. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const isOnScreen = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    return isOnScreen && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  });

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

/** Types over a field by keys, since Firefox takes no other way into one for numbers. */
export async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).press("ControlOrMeta+a");
  await page.keyboard.type(text);
}

export async function type(page, text) {
  await page.getByLabel("Position", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}
