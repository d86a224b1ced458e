import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, serve, until } from "./harness.js";
import { cell, cellsThat, hasBar, isInView, judged, press, shows, type } from "./screen.js";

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

test("a match on a bar that must scroll opens at its poison, and shows that there is more", async (t) => {
  const page = await site.open(t, "#view=play&position=120x2&flip=1");
  await shows(page, "#verdict", "Your move");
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

const SMALL = { ...PHONE, viewport: { width: 320, height: 568 } };
const SIDEWAYS = { ...PHONE, viewport: { width: 740, height: 360 } };

test("on a phone, whatever changes the board or is refused brings it into view", async (t) => {
  const page = await site.open(t, "#position=3x4", SMALL);
  const actions = [
    () => type(page, "4x5"),
    () => press(page, "Set"),
    () => page.locator("#bites button").last().tap(),
    () => press(page, "Start"),
    () => type(page, "50x50"),
  ];
  for (const act of actions) {
    await judged(page);
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await act();
    await until(() => isInView(page.locator("#verdict")), true);
  }
  await shows(page, "#verdict", "No table covers this position");
});

test("no label overflows its button on a small phone, and one on its side shows the whole bar", async (t) => {
  for (const phone of [SMALL, SIDEWAYS]) {
    const page = await site.open(t, "", phone);
    for (const view of ["play", "explore"]) {
      await page.goto(`${site.url}#view=${view}&position=8x10`);
      await shows(page, "#verdict", view === "play" ? "Your move" : /wins/);
      const overflowing = (buttons) => buttons.filter((one) => one.scrollWidth > one.clientWidth).length;
      assert.equal(await page.locator(".button").evaluateAll(overflowing), 0);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), phone.viewport.width);
      for (const shown of [cell(page, 0, 0), cell(page, 7, 9), page.locator("#verdict")]) assert(await isInView(shown));
    }
  }
});
