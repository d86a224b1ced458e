// Questions to the server. Each takes a signal, and gives no answer once that is aborted.

import { write } from "./game.js";

/** @import { Bite, Position } from "./game.js" */

/** @typedef {Bite & {wins: boolean, plies: number | null, reply?: Bite | null}} Move */
/**
 * @typedef {object} Answer
 * @property {Position} position
 * @property {"P" | "N"} outcome
 * @property {number | null} plies
 * @property {number} winning_moves
 * @property {Bite | null} best
 * @property {string} [rule]
 */
/** @typedef {Answer & {moves: Move[]}} Analysis */
/** @typedef {{rows: number, cols: number, kind: "plies" | "outcomes", positions: number}} Table */
/** @typedef {{rows: number, cols: number, plies: number | null, moves: Bite[]}} Opening */

const PATIENCE_MS = 120_000;
const CACHED = 400;

/** @type {Map<string, unknown>} */
const cache = new Map();

export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function request(url, signal) {
  const timeout = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { signal: AbortSignal.any([signal, timeout]) }).catch(() => {
    throw new ApiError("network", timeout.aborted ? "The server took too long." : "The server cannot be reached.");
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new ApiError(
    body?.code ?? "unreadable",
    body?.error ?? `The server's reply (status ${response.status}) cannot be read.`,
  );
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
async function get(url, signal) {
  const body = cache.get(url) ?? (await request(url, signal));
  // A Map keeps the order of insertion, so the first key is the least recently used.
  cache.delete(url);
  cache.set(url, body);
  if (cache.size > CACHED) cache.delete(cache.keys().next().value ?? url);
  signal.throwIfAborted();
  return body;
}

/** @type {(signal: AbortSignal) => Promise<Table[]>} */
export const tables = (signal) => get("api/tables", signal);

/** @type {(signal: AbortSignal) => Promise<Opening[]>} */
export const openings = (signal) => get("api/openings", signal);

/** @type {(text: string, signal: AbortSignal) => Promise<Answer>} */
export const probe = (text, signal) => get(`api/probe?position=${encodeURIComponent(text)}`, signal);

/** @type {(position: Position, signal: AbortSignal) => Promise<{line: Bite[]}>} */
export const line = (position, signal) => get(`api/line?position=${write(position)}`, signal);

/** @type {(position: Position, signal: AbortSignal) => Promise<Analysis>} */
export const analyse = (position, signal) => get(`api/probe?position=${write(position)}&moves=true`, signal);

/** The winning bites, fastest first. @param {Analysis} analysis */
export function winning({ moves }) {
  const wins = moves.filter((move) => move.wins);
  return wins.sort((a, b) => (a.plies ?? 0) - (b.plies ?? 0) || a.col - b.col || a.row - b.row);
}

/** The losing bites, longest defence first. @param {Analysis} analysis */
export function losing({ moves }) {
  const losses = moves.filter((move) => !move.wins);
  // Without plies, bites far from the poison are likely to last longer.
  if (losses.some((move) => move.plies === null)) return losses.reverse();
  return losses.sort((a, b) => (b.plies ?? 0) - (a.plies ?? 0) || a.col - b.col || a.row - b.row);
}
