// Starts servers and Chromium for the page's tests.
//
// CHOMP       the binary; by default the checkout's debug build
// CHROMIUM    the browser; by default the first on PATH
// CHOMP_PAGE  a folder, such as src/serve/page, whose files replace those built into the binary
//
// Relative paths are from the root of the checkout.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual, promisify } from "node:util";
import { chromium } from "playwright-core";

const ROOT = path.resolve(import.meta.dirname, "../..");
const CHOMP = path.resolve(ROOT, process.env.CHOMP || "target/debug/chomp");
const PAGE = process.env.CHOMP_PAGE && path.resolve(ROOT, process.env.CHOMP_PAGE);
const PATIENCE_MS = 60_000;

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

function findChromium() {
  const folders = process.env.PATH.split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  assert(found, "there is no Chromium on PATH; install it, or name it in CHROMIUM");
  return found;
}

assert(existsSync(CHOMP), `${CHOMP} is missing; run cargo build, or name the binary in CHOMP`);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM || findChromium() });
const scratch = await mkdtemp(path.join(tmpdir(), "chomp-page-"));
const servers = [];

async function cleanUp() {
  for (const server of servers) server.kill();
  await browser.close();
  await rm(scratch, { recursive: true, force: true });
}

after(cleanUp);

async function startServer(tables) {
  const folder = await mkdtemp(path.join(scratch, "tables-"));
  const flags = [];
  for (const table of tables) {
    const words = table.split(" ");
    await promisify(execFile)(CHOMP, ["solve", "--quiet", ...words], { cwd: folder });
    flags.push("-t", path.join(folder, `${words[0]}.chomp`));
  }
  const server = spawn(CHOMP, ["serve", ...flags, "--bind", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
  servers.push(server);
  const { value: first } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(first)?.[0];
  assert(url, `the server's first line has no URL: ${first}`);
  return url;
}

/** Solves tables, each given as the arguments of `chomp solve`, and serves them. */
export async function serve(...tables) {
  const url = await startServer(tables).catch(async (error) => {
    // A failure outside any test ends the process without its hooks.
    await cleanUp();
    throw error;
  });
  return {
    url,
    api: async (query) => (await fetch(`${url}api/${query}`)).json(),
    open: (t, fragment, options) => open(t, url, fragment, options),
  };
}

/**
 * Opens a tab. The test fails if the page throws, logs an error or asks for anything from elsewhere.
 * `prepare` runs before the page loads, and `prefix` puts the server behind a path, as a proxy would.
 */
async function open(t, url, fragment = "", { prepare, prefix = "", ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const base = url + prefix;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => {
    // Chromium logs each refusal of the API, though the page handles it.
    const refusal = message.text().startsWith("Failed to load") && message.location().url.startsWith(`${base}api/`);
    if (message.type() === "error" && !refusal) problems.push(message.text());
  });
  await context.route("**", async (route) => {
    const asked = route.request().url();
    if (!asked.startsWith(base)) {
      problems.push(`a request for ${asked}`);
      return route.abort();
    }
    const name = asked.slice(base.length);
    if (PAGE && !name.startsWith("api/")) {
      const headers = { "Content-Security-Policy": "default-src 'self'" };
      return route.fulfill({ path: path.join(PAGE, name || "index.html"), headers });
    }
    return route.continue({ url: url + name });
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await prepare?.(page);
  await page.goto(base + fragment);
  return page;
}

/** Waits until `read` gives the value, or text that matches the pattern. */
export async function until(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const actual = await read();
    if (expected instanceof RegExp ? expected.test(actual) : isDeepStrictEqual(actual, expected)) return;
    if (Date.now() > deadline) (expected instanceof RegExp ? assert.match : assert.deepEqual)(actual, expected);
    await pause(20);
  }
}

/** Holds back the answers to some requests. `asked` resolves once there is one. */
export async function hold(page, pattern) {
  let release, notify;
  const released = new Promise((resolve) => (release = resolve));
  const asked = new Promise((resolve) => (notify = resolve));
  await page.route(pattern, async (route) => {
    notify();
    await released;
    await route.fallback();
  });
  return { asked, release };
}
