import { test } from "node:test";
import { host, setUp, solve, startServer } from "./harness.js";
import { shows, tab } from "./screen.js";

const sites = await setUp(async () => {
  const tables = await solve("9,7,4,2,1");
  return process.env.CHOMP_SOURCE === "static"
    ? { "static files": await host(tables) }
    : { "the server": await startServer(tables) };
});

for (const [source, site] of Object.entries(sites)) {
  test(`from ${source}, a shape's table answers for what is inside it, either way round`, async (t) => {
    const page = await site.open(t, "#position=4x3");
    await shows(page, "#verdict", "The first player wins in 8 plies");
    await shows(page, "#tables", /9,7,4,2,1/);
    await tab(page, "Openings");
    await shows(page, "#verdict", /^The openings of/);
    await page.goto(`${site.url}#position=4x4`);
    await shows(page, "#verdict", /^No table covers/);
  });
}
