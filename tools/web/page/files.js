// Files on a host or on the user's disk, and what can go wrong in reading them.

import { Failure } from "./failure.js";

/** From a host that ignores ranges, a file of up to this many bytes is taken whole. */
const MAX_WHOLE_BYTES = 16 << 20;

/**
 * @typedef {object} Readable
 * @property {string} name
 * @property {(offset: number, length: number, signal?: AbortSignal) => Promise<Uint8Array>} read Short at the end.
 * @property {() => Promise<number>} size
 * @property {() => string} note What the user should know of the host, or "".
 */

/** A browser does not say why a fetch failed, so simpler ones find out. @param {URL} url */
async function whyUnreachable(url) {
  if (location.protocol === "https:" && url.protocol === "http:") {
    return `This page is on https, so the browser will not let it read http://${url.host}. Use an https URL.`;
  }
  const head = (/** @type {RequestMode} */ mode) =>
    fetch(url, { method: "HEAD", mode, cache: "no-store" }).catch(() => null);
  if (await head("cors")) {
    return `${url.host} answers, but not as it was asked to. It probably compresses ${nameOf(url)}, which spoils its byte ranges.`;
  }
  const answers = url.origin !== location.origin && (await head("no-cors"));
  return answers
    ? `${url.host} does not let other sites' pages read its files: it sends no CORS header. Download the table, and drop it here.`
    : `${url.host} cannot be reached.`;
}

/**
 * A host's reply, unless that is a refusal.
 * @param {URL} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  // The cache would keep a replaced file's ranges, and Chromium's lets only one request for a URL run at a time.
  const response = await fetch(url, { ...options, cache: "no-store" }).catch(async () => {
    options.signal?.throwIfAborted();
    throw new Failure("host", await whyUnreachable(url));
  });
  const { ok, status, headers } = response;
  if (ok || status === 416) return response;
  const wait = headers.get("Retry-After");
  if (status === 429 || (status === 503 && wait)) {
    const when = wait && /^\d+$/.test(wait) ? `in ${wait} s` : "in a while";
    throw new Failure("host", `${url.host} limits the rate of requests (status ${status}). Try again ${when}.`);
  }
  // S3 answers 403 for a file that it does not have.
  const code = status === 404 || status === 403 ? "missing" : "host";
  throw new Failure(code, `${url.host} answers with status ${status} for ${nameOf(url)}.`);
}

/** @param {URL} url */
const nameOf = (url) => url.pathname.split("/").at(-1) || url.host;

/**
 * A reply's body, or null if it has more than `most` bytes.
 * @param {Response} response
 * @param {number} most
 */
async function bodyUpTo(response, most) {
  const reader = response.body?.getReader();
  const chunks = [];
  for (let length = 0; reader && length <= most;) {
    const { value, done } = await reader.read();
    if (done) return new Uint8Array(await new Blob(chunks).arrayBuffer());
    chunks.push(value);
    length += value.length;
  }
  await reader?.cancel();
  return null;
}

/** @type {(url: URL) => Readable} */
export function hosted(url) {
  const name = nameOf(url);
  /** @type {(problem: string) => Failure} */
  const fault = (problem) => new Failure("host", `${url.host} ${problem}. Download ${name}, and drop it here.`);
  const compresses = `compresses ${name}, which spoils its byte ranges`;
  /** @type {Uint8Array | null} */
  let whole = null;
  let size = 0;
  let note = "";

  /** @type {Readable["read"]} */
  async function read(offset, length, signal) {
    if (whole) return whole.subarray(offset, offset + length);
    const response = await request(url, { signal, headers: { Range: `bytes=${offset}-${offset + length - 1}` } });
    const { status, headers } = response;
    if (status === 416) return new Uint8Array();
    // Another site's host shows these two headers only if it chooses to.
    const isCompressed = (headers.get("Content-Encoding") ?? "identity") !== "identity";
    const range = /^bytes (\d+)-\d+\/(\d+)?/.exec(headers.get("Content-Range") ?? "");
    if (status === 206 && isCompressed) throw fault(compresses);
    if (status === 206 && range && Number(range[1]) !== offset) throw fault("sends other bytes than were asked for");
    const bytes = await bodyUpTo(response, status === 206 ? length : MAX_WHOLE_BYTES).catch(() => {
      signal?.throwIfAborted();
      throw fault(`broke off its reply, or ${compresses}`);
    });
    if (status === 206) {
      if (!bytes) throw fault(`sends more than was asked for, or ${compresses}`);
      size = Number(range?.[2] ?? size);
      return bytes;
    }
    const cause = isCompressed ? compresses : "ignores byte ranges";
    if (!bytes) throw fault(cause);
    [whole, size, note] = [bytes, bytes.length, `${url.host} ${cause}, so the whole file was fetched`];
    return read(offset, length);
  }

  return {
    name,
    read,
    size: async () => size || Number((await request(url, { method: "HEAD" })).headers.get("Content-Length")),
    note: () => note,
  };
}

/** @type {(file: File) => Readable} */
export const local = (file) => ({
  name: file.name,
  async read(offset, length) {
    const slice = file.slice(offset, offset + length);
    const bytes = await slice.arrayBuffer().catch(() => {
      throw new Failure("host", `${file.name} has changed or gone since it was opened. Open it again.`);
    });
    return new Uint8Array(bytes);
  },
  size: async () => file.size,
  note: () => "",
});
