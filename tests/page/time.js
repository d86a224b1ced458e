// Times the static explorer behind a slow network: node tests/page/time.js URL POSITION...
//
// Each position gets a fresh browser profile, so the times include the page and its reader. It needs Chromium on PATH,
// and `npm ci --prefix tests/page`.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const [url, ...positions] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: String(execFileSync("which", ["chromium"])).trim() });

/** Notes when each stage first shows, in milliseconds from the start of the navigation. */
function watch() {
  const stages = {
    verdict: () => /player wins/.test(document.querySelector("#verdict")?.textContent),
    wins: () => /winning bite/.test(document.querySelector("#detail")?.textContent),
    all: () => document.querySelector(".cell:not(.wins) .plies"),
  };
  window.times = {};
  new MutationObserver(() => {
    for (const [name, shows] of Object.entries(stages)) if (shows()) window.times[name] ??= performance.now();
  }).observe(document, { childList: true, subtree: true });
}

for (const position of positions) {
  const page = await browser.newPage();
  await page.addInitScript(watch);
  await page.goto(`${url}#position=${position}`);
  await page.waitForFunction(() => window.times.all, null, { timeout: 300_000, polling: 500 });
  const times = Object.entries(await page.evaluate(() => window.times));
  console.log(times.map(([name, ms]) => `${name} ${(ms / 1000).toFixed(2)} s`).join(", "), position);
  await page.close();
}
await browser.close();
