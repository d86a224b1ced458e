// Starts servers and a browser for the page's tests.
//
// CHOMP           the binary; by default the checkout's debug build
// CHOMP_BROWSER   chromium, which is the default, or firefox
// CHROMIUM        the browser's program, and likewise FIREFOX; by default the first on PATH
// CHOMP_SOURCE    static, to test the static explorer on nginx in place of the server's page
// CHOMP_EXPLORER  the folder that tools/web/build wrote; by default target/explorer
// CHOMP_PAGE      a folder, such as src/bin/chomp/serve/page, whose files replace those built into the binary
//
// Relative paths are from the root of the checkout.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual, promisify } from "node:util";
import { chromium, firefox } from "playwright-core";
import { startNginx } from "./nginx.js";

const ROOT = path.resolve(import.meta.dirname, "../..");
const CHOMP = path.resolve(ROOT, process.env.CHOMP || "target/debug/chomp");
const PAGE = process.env.CHOMP_PAGE && path.resolve(ROOT, process.env.CHOMP_PAGE);
const EXPLORER = path.resolve(ROOT, process.env.CHOMP_EXPLORER || "target/explorer");
const PATIENCE_MS = 60_000;

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

function findProgram(variable, ...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  assert(process.env[variable] || found, `there is no ${names[0]} on PATH; install it, or name it in ${variable}`);
  return process.env[variable] || found;
}

// From 1.65, Playwright sends a command that Debian's Firefox lacks.
const launch = () =>
  process.env.CHOMP_BROWSER === "firefox"
    ? firefox.launch({ channel: "moz-firefox", executablePath: findProgram("FIREFOX", "firefox", "firefox-esr") })
    : chromium.launch({ executablePath: findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome") });

assert(existsSync(CHOMP), `${CHOMP} is missing; run cargo build, or name the binary in CHOMP`);
const browser = await launch();
const scratch = await mkdtemp(path.join(tmpdir(), "chomp-page-"));
const servers = [];

async function cleanUp() {
  for (const server of servers) server.kill();
  await browser.close();
  await rm(scratch, { recursive: true, force: true });
}

after(cleanUp);

export const chomp = (folder, ...words) => promisify(execFile)(CHOMP, words, { cwd: folder });

/** Solves tables, each given as the arguments of `chomp solve`, into a new folder. */
export async function solve(...tables) {
  const folder = await mkdtemp(path.join(scratch, "tables-"));
  for (const table of tables) await chomp(folder, "solve", "--quiet", ...table.split(" "));
  return folder;
}

/** Starts `chomp serve` on a folder of tables. */
export async function startServer(folder, flags = [], port = 0) {
  const words = ["serve", "-t", folder, ...flags, "--bind", `127.0.0.1:${port}`];
  const server = spawn(CHOMP, words, { stdio: ["ignore", "pipe", "inherit"] });
  servers.push(server);
  const { value: first } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(first)?.[0];
  assert(url, `the server's first line has no URL: ${first}`);
  return {
    url,
    api: async (query) => (await fetch(`${url}api/${query}`)).json(),
    open: (t, fragment, options) => open(t, url, fragment, options),
    stop: () => new Promise((stopped) => server.on("exit", stopped).kill()),
  };
}

/** Puts the static explorer on nginx, beside what `chomp publish` makes of a folder of tables, if one is given. */
export async function host(tables, ...flags) {
  assert(existsSync(EXPLORER), `${EXPLORER} is missing; run tools/web/build, or name its folder in CHOMP_EXPLORER`);
  const home = await mkdtemp(path.join(scratch, "host-"));
  const folder = path.join(home, "site");
  await cp(EXPLORER, folder, { recursive: true });
  if (tables) await chomp(home, "publish", tables, "--to", folder, ...flags);
  const { nginx, url, otherUrl } = await startNginx(home, folder);
  servers.push(nginx);
  return { url, otherUrl, folder, open: (t, rest, options) => open(t, url, rest, { isStatic: true, ...options }) };
}

/** Runs what must be ready before a file's tests. A failure outside any test ends the process without its hooks. */
export const setUp = (work) =>
  work().catch(async (error) => {
    await cleanUp();
    throw error;
  });

/** Solves tables and serves them. `api` is always the server's, so it can be compared with the static explorer. */
export const serve = (...tables) =>
  setUp(async () => {
    const folder = await solve(...tables);
    const server = await startServer(folder);
    return process.env.CHOMP_SOURCE === "static" ? { ...server, ...(await host(folder)) } : server;
  });

/** Puts a server behind a path until a test ends, and gives the URL of that. */
async function proxy(t, url, prefix) {
  const server = createServer(async (request, response) => {
    const reply = request.url.startsWith(`/${prefix}`) && (await fetch(url + request.url.slice(1 + prefix.length)));
    if (!reply) return response.writeHead(404).end();
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(Buffer.from(await reply.arrayBuffer()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/${prefix}`;
}

function forward(route, { base, problems }) {
  const asked = route.request().url();
  if (!asked.startsWith(base)) {
    problems.push(`a request for ${asked}`);
    return route.abort();
  }
  const name = asked.slice(base.length).replace(/#.*/, "");
  if (PAGE && !name.startsWith("api/")) {
    const headers = { "Content-Security-Policy": "default-src 'self'" };
    return route.fulfill({ path: path.join(PAGE, name || "index.html"), headers });
  }
  return route.continue();
}

/**
 * Opens a tab. The test fails if the page throws, logs an error or asks for anything from elsewhere.
 * `prepare` runs before the page loads, and `prefix` puts the server behind a path, as a proxy would.
 */
async function open(t, url, fragment = "", { prepare, prefix = "", isStatic = false, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const base = prefix && !isStatic ? await proxy(t, url, prefix) : url + prefix;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => {
    // Browsers log each request that fails, though the page handles it.
    const isFailedRequest = /^Failed to load|CORS|Cross-Origin/.test(message.text());
    const handled = isFailedRequest && (isStatic || message.location().url.startsWith(`${base}api/`));
    if (message.type() === "error" && !handled) problems.push(message.text());
  });
  // The static explorer reads other hosts' tables, and nginx has the prefix itself.
  if (!isStatic) await context.route("**", (route) => forward(route, { base, problems }));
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
