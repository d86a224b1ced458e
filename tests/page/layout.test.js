import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, serve, until } from "./harness.js";
import { cell, cellsThat, hasBar, judged, shows } from "./screen.js";

const site = await serve("8x13", "2x120");

test("no view is wider than a phone, and no cell is too small to tap", async (t) => {
  const page = await site.open(t, "", PHONE);
  const views = [
    ["#position=8x13", "#detail", /^8×13 .* winning/],
    ["#position=2x120", "#detail", /^2×120 .* winning/],
    ["#position=120x2&flip=1", "#detail", /^120×2 .* winning/],
    [`#position=${"x".repeat(300)}`, "#verdict", "That is not a position"],
    ["#view=play&position=8x13", "#verdict", "Your move"],
    ["#view=play&position=8x13&moves=1.0,0.1,0.0", "#detail", /1 mistake/],
    ["#view=openings", "#verdict", /^The openings of/],
  ];
  for (const [fragment, selector, text] of views) {
    await page.goto(site.url + fragment);
    await shows(page, selector, text);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, fragment);
    const widths = await page.locator(".cell").evaluateAll((cells) => cells.map((cell) => cell.offsetWidth));
    assert(Math.min(...widths) >= 22, fragment);
  }
});

test("a tap bites, and leaves no preview behind", async (t) => {
  const page = await site.open(t, "#position=3x4", PHONE);
  await cell(page, 1, 2).tap();
  await hasBar(page, [4, 2, 2]);
  await page.getByRole("button", { name: "Undo" }).tap();
  await hasBar(page, [4, 4, 4]);
  assert.deepEqual(await cellsThat(page, ".doomed"), []);
});

test("a bar that must scroll opens at its poison, and shows that there is more", async (t) => {
  const page = await site.open(t, "#position=120x2&flip=1");
  await judged(page);
  const [tray, poison] = [await page.locator("#tray").boundingBox(), await cell(page, 0, 0).boundingBox()];
  assert(poison.y >= tray.y && poison.y + poison.height <= tray.y + tray.height);
  await until(() => page.locator("#tray").evaluate((tray) => getComputedStyle(tray).maskImage), /gradient/);
});

test("the page follows the system's light or dark scheme", async (t) => {
  const page = await site.open(t, "", { colorScheme: "light" });
  const isLight = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128);
  assert(await isLight());
  await page.emulateMedia({ colorScheme: "dark" });
  await until(isLight, false);
});

test("the page starts on a bar that a small or thin table covers", async (t) => {
  const firstBars = { "2x2": [2, 2], "30x3": [8, 8, 8] };
  for (const [table, bar] of Object.entries(firstBars)) {
    const page = await (await serve(table)).open(t);
    await judged(page);
    await hasBar(page, bar);
  }
});
