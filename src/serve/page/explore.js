// The explorer: a position with the value of every bite.

import { go, withMove } from "./address.js";
import * as api from "./api.js";
import { attempt, say, sayWaiting } from "./banner.js";
import { drawBar } from "./bar.js";
import { pointsAt, scrollTo } from "./board.js";
import { offer } from "./controls.js";
import { byId, icon, make, refill } from "./dom.js";
import { after, cells, same } from "./game.js";
import { drawMatch } from "./match.js";
import { listMoves } from "./moves.js";
import { STRATEGIES, biteName, count, inPlies, positionName } from "./words.js";

/** @import { Bite, Game } from "./game.js" */
/** @import { Route } from "./address.js" */

const PLAYERS = ["the first player", "the second player"];
const LISTED_BITES = 6;

/**
 * Lists every winning bite, and fills the space left with the longest defences.
 * @param {api.Analysis} answer
 * @param {(bite: Bite) => void} onBite
 */
function listBites(answer, onBite) {
  const wins = api.winning(answer);
  const shown = [...wins, ...api.losing(answer)].slice(0, Math.max(wins.length, LISTED_BITES));
  const items = shown.map((move) => {
    const value = `${move.wins ? "wins" : "loses"}${move.plies === null ? "" : ` in ${move.plies}`}`;
    const button = make(
      "button",
      { class: "entry" },
      make("b", {}, biteName(move)),
      make("span", { class: "leaves" }, `leaves ${positionName(after(answer.position, move))}`),
      make("span", { class: move.wins ? "pill wins" : "pill" }, ...(move.wins ? [icon("star")] : []), value),
    );
    button.addEventListener("click", () => onBite(move));
    return make("li", {}, pointsAt(button, move));
  });
  refill(byId("bites"), items);
}

/**
 * @param {Route} route
 * @param {Game} game
 * @param {AbortSignal} signal
 */
export async function explore(route, game, signal) {
  const { at, moves, flip } = route;
  const position = game.positions[at];
  const jump = (/** @type {number} */ to) => go({ ...route, at: to });
  // If the bite is the next move of the game on show, the later moves are kept for redo.
  const onBite = (/** @type {Bite} */ bite) => (same(moves[at], bite) ? jump(at + 1) : go(withMove(route, bite)));

  listMoves(moves, at, jump);
  offer({ undo: at > 0 && (() => jump(at - 1)), redo: at < moves.length && (() => jump(at + 1)) });

  if (position.length === 0) {
    drawMatch(route, game, PLAYERS);
    if (at === 0) say("plain", "N", "The bar is empty", "The poison is eaten, so the player to move has won.");
    else say("plain", icon("skull"), `The ${at % 2 ? "second" : "first"} player has won`, `Move ${at} ate the poison.`);
    return;
  }

  const facts = `${positionName(position)} · ${count(cells(position), "cell")}`;
  drawBar({ game, at, flip, onBite });
  if (at > 0) scrollTo(moves[at - 1]);
  sayWaiting("Looking it up…", facts);

  const answer = await api.analyse(position, signal);
  const { best, outcome, plies } = answer;
  say(
    outcome === "N" ? "win" : "loss",
    outcome,
    `The player to move ${outcome === "N" ? "wins" : "loses"}${inPlies(plies)}`,
    `${facts} · ${outcome === "N" ? count(answer.winning_moves, "winning bite") : "no winning bite"}`,
  );
  drawBar({ game, at, flip, onBite, answer });
  listBites(answer, onBite);
  byId("strategy").textContent = [
    STRATEGIES[answer.rule ?? ""],
    plies === null && "This table holds outcomes only, so it has no plies and no best play.",
  ]
    .filter(Boolean)
    .join(" ");

  const playOut = async () => {
    const { line } = await api.line(position, signal);
    go({ ...route, moves: [...moves.slice(0, at), ...line], at: at + 1 });
  };
  offer({ best: best && (() => onBite(best)), line: best && (() => attempt(signal, playOut)) });
}
