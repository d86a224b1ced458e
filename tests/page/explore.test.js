import assert from "node:assert/strict";
import { test } from "node:test";
import { serve, until } from "./harness.js";
import { cell, cellsThat, enter, hasBar, isAt, judged, name, numbers, press, shows, type } from "./screen.js";

const site = await serve("8x13");

test("every cell shows what the API says of its bite", async (t) => {
  const page = await site.open(t);
  for (const position of ["6x13", "4,2,2", "13x8", "1"]) {
    await page.goto(`${site.url}#position=${position}`);
    const answer = await site.api(`probe?position=${position}&moves=true`);
    await hasBar(page, answer.position);
    const winner = answer.outcome === "N" ? "first" : "second";
    await shows(page, "#verdict", new RegExp(`^The ${winner} player wins in ${answer.plies} pl`));
    await judged(page);
    // The poison has a skull instead of a number.
    const plies = answer.moves.map((move, n) => (n === 0 ? 0 : move.plies));
    assert.deepEqual((await numbers(page)).flat(), plies);
    assert.deepEqual(await cellsThat(page, ":has(.skull)"), ["(0,0)"]);
    assert.deepEqual(await cellsThat(page, ":has(.star)"), answer.moves.filter((move) => move.wins).map(name));
    assert.equal(await page.locator("#bites b").first().textContent(), name(answer.best));
  }
});

test("hovering previews a bite and its reply, and clicking makes it", async (t) => {
  const page = await site.open(t, "#position=3x4");
  await judged(page);
  const move = (await site.api("probe?position=3x4&moves=true")).moves.find((move) => name(move) === "(1,3)");
  await cell(page, 1, 3).hover();
  const result = `loses in ${move.plies} plies`;
  await shows(page, "#caption", `(1,3) eats 2 cells and leaves 4,3,3. It ${result}, to the reply ${name(move.reply)}.`);
  assert.deepEqual(await cellsThat(page, ".doomed"), ["(1,3)", "(2,3)"]);
  assert.deepEqual(await cellsThat(page, ".reply"), [name(move.reply)]);
  assert.equal(await cell(page, 1, 3).getAttribute("aria-label"), `(1,3), ${result}`);

  await page.locator("h1").hover();
  await until(() => cellsThat(page, ".doomed"), []);
  await page.locator("#bites button").first().hover();
  await until(() => cellsThat(page, ".doomed"), ["(1,2)", "(1,3)", "(2,2)", "(2,3)"]);

  await cell(page, 1, 2).click();
  await hasBar(page, [4, 2, 2]);
  await shows(page, "#verdict", "The first player wins in 7 plies");
  await shows(page, "#detail", "4,2,2 · 8 cells · the second player to move, with no winning bite");
  assert.deepEqual(await cellsThat(page, ".doomed"), []);
});

test("the keyboard reaches the bar, previews, bites and works the controls", async (t) => {
  const page = await site.open(t, "#position=3x4");
  const keys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await judged(page);
  await page.locator("header :is(a, button)").last().focus();
  await keys("Tab", "ArrowDown", "End", "ArrowRight", "ArrowLeft");
  assert.deepEqual(await cellsThat(page, ".doomed"), ["(1,2)", "(1,3)", "(2,2)", "(2,3)"]);
  await keys("Enter");
  await hasBar(page, [4, 2, 2]);
  assert.deepEqual(await cellsThat(page, ":focus"), ["(1,1)"]);
  await keys("u");
  await hasBar(page, [4, 4, 4]);
  await keys("r", "f", "ArrowUp", "Space");
  await isAt(page, "#position=3x4&moves=1.2,2.1&flip=1");
  await keys("t");
  await hasBar(page, [3, 2, 1, 1]);
  await keys("/");
  await page.keyboard.type("but");
  assert.equal(await page.locator("#typed").inputValue(), "but");
  await isAt(page, "#position=4x3&moves=2.1,1.2&flip=1");
});

test("undo and redo walk the moves, and another bite replaces those ahead", async (t) => {
  const page = await site.open(t, "#position=3x4&moves=1.2,0.3,2.0");
  await hasBar(page, [3, 2]);
  assert(await page.getByRole("button", { name: "Redo" }).isDisabled());
  await press(page, "Undo");
  await press(page, "Undo");
  await hasBar(page, [4, 2, 2]);
  await press(page, "Redo");
  await isAt(page, "#position=3x4&moves=1.2,0.3,2.0&at=2");
  await press(page, "Start");
  assert(await page.getByRole("button", { name: "Undo" }).isDisabled());
  await cell(page, 1, 2).click();
  await isAt(page, "#position=3x4&moves=1.2,0.3,2.0&at=1");
  await cell(page, 1, 1).click();
  await isAt(page, "#position=3x4&moves=1.2,1.1");
});

test("Back, Forward and a reload restore the game", async (t) => {
  const page = await site.open(t);
  await isAt(page, "#position=5x8");
  await cell(page, 2, 3).click();
  await cell(page, 0, 5).click();
  await isAt(page, "#position=5x8&moves=2.3,0.5");
  await page.reload();
  await hasBar(page, [5, 5, 3, 3, 3]);
  await page.goBack();
  await hasBar(page, [8, 8, 3, 3, 3]);
  await page.goBack();
  await hasBar(page, [8, 8, 8, 8, 8]);
  await page.goForward();
  await hasBar(page, [8, 8, 3, 3, 3]);
  await shows(page, "#detail", /^8,8,3,3,3 · 25 cells/);
});

test("flip puts the poison at the bottom left, and transpose turns the whole game", async (t) => {
  const page = await site.open(t, "#position=3x4&moves=1.2");
  const poisonIsOnTop = async () => (await cell(page, 0, 0).boundingBox()).y < (await cell(page, 2, 0).boundingBox()).y;
  assert(await poisonIsOnTop());
  await press(page, "Flip");
  await until(poisonIsOnTop, false);
  await press(page, "Transpose");
  await hasBar(page, [3, 3, 1, 1]);
  await isAt(page, "#position=4x3&moves=2.1&flip=1");
});

test("a size or a typed position starts a new game", async (t) => {
  const page = await site.open(t, "#position=3x4&moves=1.2");
  await judged(page);
  await enter(page, "Rows", "2");
  await enter(page, "Columns", "7");
  await press(page, "Set");
  await hasBar(page, [7, 7]);
  await shows(page, "#strategy", /two rows/);
  await type(page, "[5, 3, 3, 0]");
  await isAt(page, "#position=5,3,3");
  await type(page, "0");
  await shows(page, "#verdict", "The bar is empty");
});

test("best play can be stepped through to its match grid", async (t) => {
  const { line, grid } = await site.api("line?position=4x5");
  const page = await site.open(t, "#position=4x5");
  await press(page, "Best bite");
  await isAt(page, `#position=4x5&moves=${line[0].row}.${line[0].col}`);
  await press(page, "Best line");
  await isAt(page, `#position=4x5&moves=${line.map(({ row, col }) => `${row}.${col}`)}&at=2`);
  for (let left = line.length - 2; left > 0; left--) {
    await shows(page, "#verdict", new RegExp(` in ${left} pl`));
    await page.keyboard.press("r");
  }
  await shows(page, "#verdict", "The first player has won");
  assert.deepEqual(await numbers(page), grid);
  assert.deepEqual(await page.locator("#match-key li:visible").allTextContents(), [
    "the first player",
    "the second player",
  ]);
});

test("the map shows every rectangle, marks those with several openings, and opens one", async (t) => {
  const openings = await site.api("openings");
  const page = await site.open(t, "#position=3x4");
  await page.getByRole("link", { name: "Openings" }).click();
  await shows(page, "#verdict", `The openings of ${openings.length} bars`);
  assert.equal((await cellsThat(page, "")).length, openings.length);
  assert.deepEqual(await cellsThat(page, ":has(.several)"), ["(5,12)", "(7,9)"]);
  assert.deepEqual(await page.locator("#several b").allTextContents(), ["6×13", "8×10"]);
  await cell(page, 5, 12).hover();
  await shows(page, "#caption", /^6×13 is won in \d+ plies. Its openings are \(3,11\) and \(4,8\)/);
  await cell(page, 5, 12).click();
  await hasBar(page, Array(6).fill(13));
  await until(() => cellsThat(page, ".wins"), ["(3,11)", "(4,8)"]);
  await page.goBack();
  await page.getByRole("link", { name: "8×10" }).click();
  await isAt(page, "#position=8x10");
});

test("the page works behind a path prefix", async (t) => {
  const page = await site.open(t, "#position=3x4", { prefix: "games/chomp/" });
  await cell(page, 1, 2).click();
  await shows(page, "#verdict", "The first player wins in 7 plies");
  assert.match(page.url(), /:\d+\/games\/chomp\/#position=3x4&moves=1.2$/);
});
