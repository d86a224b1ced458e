// The line above the board: the verdict, or that an answer is slow or has failed.

import { ApiError } from "./api.js";
import { byId, icon } from "./dom.js";

const SLOW_MS = 800;

/** @type {Record<string, string | undefined>} */
const LASTING_FAILURES = {
  bad_option: "These tables cannot answer that",
  bad_position: "That is not a position",
  too_costly: "That is too much work for the server",
  uncovered: "No table covers this position",
};

const banner = byId("banner");
const retry = byId("retry");

/**
 * @param {"win" | "loss" | "plain" | "waiting" | "slow" | "failed"} tone
 * @param {string | Node} badge
 * @param {string} title
 */
export function say(tone, badge, title, detail = "") {
  banner.dataset.tone = tone;
  byId("badge").replaceChildren(badge);
  byId("verdict").textContent = title;
  byId("detail").textContent = detail;
  retry.hidden = true;
}

/** @param {string} title */
export function sayWaiting(title, detail = "") {
  say("waiting", icon("wait"), title, detail);
}

/**
 * Runs a task that asks the server, and reports if it is slow or fails. An aborted task reports nothing.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} task
 */
export async function attempt(signal, task) {
  const timer = setTimeout(() => {
    if (!signal.aborted) say("slow", icon("wait"), "Still waiting for the server", "The answer is slow to come.");
  }, SLOW_MS);
  try {
    await task();
  } catch (error) {
    if (signal.aborted) return;
    const lasting = error instanceof ApiError ? LASTING_FAILURES[error.code] : "This cannot be shown";
    say("failed", "!", lasting ?? "No answer", error instanceof Error ? error.message : String(error));
    retry.hidden = lasting !== undefined;
    retry.onclick = () => {
      sayWaiting("Asking again…");
      attempt(signal, task);
    };
  } finally {
    clearTimeout(timer);
  }
}
