import assert from "node:assert/strict";
import { test } from "node:test";
import { hold, serve, until } from "./harness.js";
import { cell, cellsThat, hasBar, isAt, judged, press, shows, type } from "./screen.js";

const site = await serve("4x6");
const MARKUP = "<img src=x onerror=alert(1)>";

/** Lets answers arrive although the page has cancelled them, and lists those that it has finished with. */
function neverCancel() {
  const fetch = window.fetch;
  window.answers = [];
  window.fetch = async (url) => {
    const response = await fetch(url);
    const body = await response.json();
    response.json = async () => {
      // Timers fire in order, so this one follows the table's pause before its move.
      setTimeout(() => window.answers.push(url), 400);
      return body;
    };
    return response;
  };
}

const arrived = (page, part) => until(() => page.evaluate((part) => window.answers.join().includes(part), part), true);

test("a bad link is explained, and its markup stays text", async (t) => {
  const page = await site.open(t, `#position=${encodeURIComponent(MARKUP)}`);
  await shows(page, "#verdict", "That is not a position");
  assert((await page.locator("#detail").textContent()).includes(MARKUP));
  assert.equal(await page.locator("main img").count(), 0);

  const failures = [
    ["9,8,7,6,5", "#verdict", "No table covers this position"],
    ["9999x9999", "#detail", /too many to draw/],
    ["3,5", "#detail", /did you mean "5,3"/],
    ["%E0%A4%A", "#detail", /not a row length/],
  ];
  for (const [position, selector, text] of failures) {
    await page.goto(`${site.url}#position=${position}`);
    await shows(page, selector, text);
    assert.deepEqual(await cellsThat(page, ":has(.plies)"), []);
  }
  await type(page, "3x4");
  await judged(page);
});

test("a link's game stops before a move that cannot be made, and unknown fields are dropped", async (t) => {
  const page = await site.open(t, "#position=4+4+4&moves=1.2,2.3,0.1&at=99&view=__proto__&flip=x&more=1");
  await hasBar(page, [4, 2, 2]);
  await shows(page, "#notice", /^Move 2 in the link/);
  await isAt(page, "#position=3x4&moves=1.2");
  await page.goto(`${site.url}#position=3x4&moves=-1.0,${MARKUP}&at=-1`);
  await shows(page, "#notice", /^Move 1 in the link/);
  await isAt(page, "#position=3x4");
});

test("bad typed text is explained, and the position stays", async (t) => {
  const page = await site.open(t, "#position=3x4");
  await judged(page);
  for (const text of [MARKUP, "3,5", "9,8,7,6,5", "2,2&moves=true#"]) {
    await type(page, text);
    await shows(page, "#setup-message", (await site.api(`probe?position=${encodeURIComponent(text)}`)).error);
  }
  assert.equal(await page.locator("main img").count(), 0);
  await isAt(page, "#position=3x4");
  await until(() => cellsThat(page, ".wins"), ["(1,2)"]);
});

test("a slow answer is shown as slow, with no hints of the position before", async (t) => {
  const page = await site.open(t, "#position=3x4");
  await judged(page);
  const { release } = await hold(page, /position=4,2,2/);
  await cell(page, 1, 2).click();
  await shows(page, "#verdict", "Still waiting for the server");
  await hasBar(page, [4, 2, 2]);
  assert.deepEqual(await cellsThat(page, ":has(.plies)"), []);
  assert.equal(await page.locator("#bites li").count(), 0);
  release();
  await shows(page, "#verdict", "The player to move loses in 7 plies");
});

test("a failed answer is shown as failed, and can be asked for again", async (t) => {
  const failures = [
    [(route) => route.abort(), "The server cannot be reached."],
    [(route) => route.fulfill({ status: 503, json: { code: "busy", error: MARKUP } }), MARKUP],
    [(route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }), /status 502/],
  ];
  let respond = failures[0][0];
  const page = await site.open(t, "#position=3x4", {
    prepare: (page) => page.route(/probe/, (route) => respond(route)),
  });
  for (const [n, [, message]] of failures.entries()) {
    await shows(page, "#detail", message);
    await shows(page, "#verdict", "No answer");
    assert.deepEqual(await cellsThat(page, ":has(.plies)"), []);
    respond = failures[n + 1]?.[0] ?? ((route) => route.fallback());
    await press(page, "Try again");
  }
  await shows(page, "#verdict", "The player to move wins in 8 plies");
});

test("the table's move and the map can be asked for again too", async (t) => {
  const prepare = async (page) => {
    for (const pattern of [/api\/probe/, /api\/openings/])
      await page.route(pattern, (route) => route.abort(), { times: 1 });
  };
  const page = await site.open(t, "#view=play&position=3x4&first=table", { prepare });
  await press(page, "Try again");
  await hasBar(page, [4, 2, 2]);
  await page.getByRole("link", { name: "Openings" }).click();
  await press(page, "Try again");
  await shows(page, "#verdict", /^The openings of/);
});

const lateAnswers = {
  "a bite's hints": ["#position=3x4", "position=4,2,2", (page) => cell(page, 1, 2).click()],
  "a best line": ["#position=3x4", "api/line", (page) => press(page, "Best line")],
  "a typed position": ["#position=3x4", "position=4x6", (page) => type(page, "4x6")],
  "the map": ["#position=3x4", "api/openings", (page) => page.getByRole("link", { name: "Openings" }).click()],
  "the table's move": ["#view=play&position=3x4", "position=4,2,2", (page) => cell(page, 1, 2).click()],
};

for (const [what, [fragment, request, ask]] of Object.entries(lateAnswers)) {
  test(`${what}, if late, cannot paint a newer position`, async (t) => {
    const page = await site.open(t, fragment, { prepare: (page) => page.addInitScript(neverCancel) });
    await hasBar(page, [4, 4, 4]);
    const { asked, release } = await hold(page, new RegExp(request));
    await ask(page);
    await asked;
    await page.goto(`${site.url}#position=2x2`);
    await shows(page, "#verdict", "The player to move wins in 4 plies");
    const before = await page.locator("main").textContent();
    release();
    await arrived(page, request);
    assert.equal(await page.locator("main").textContent(), before);
    await isAt(page, "#position=2x2");
  });
}
