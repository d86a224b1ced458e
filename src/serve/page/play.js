// A game against the table, with no hints until it is over.

import { go, href, startingAt, withMove } from "./address.js";
import * as api from "./api.js";
import { say, sayWaiting } from "./banner.js";
import { drawBar } from "./bar.js";
import { pointsAt, scrollTo } from "./board.js";
import { offer } from "./controls.js";
import { byId, icon, make } from "./dom.js";
import { cells, write } from "./game.js";
import { drawMatch } from "./match.js";
import { listMoves } from "./moves.js";
import { biteName, count, listed, positionName, result } from "./words.js";

/** @import { Game } from "./game.js" */
/** @import { Route } from "./address.js" */

/** The pause before the table replies, which lets the user see their own bite. */
const PAUSE_MS = 350;

/** Whether the move after `at` moves is the user's. @type {(route: Route, at: number) => boolean} */
const yours = ({ tableFirst }, at) => at % 2 === Number(tableFirst);

/**
 * The user's losing bites from won positions. It asks one question at a time, to leave the server room for others.
 * @param {Route} route
 * @param {Game} game
 * @param {AbortSignal} signal
 */
async function findMistakes(route, { moves, positions }, signal) {
  const won = async (/** @type {number} */ at) => (await api.probe(write(positions[at]), signal)).outcome === "N";
  const mistakes = [];
  let chances = 0;
  for (const [at, bite] of moves.entries()) {
    if (!yours(route, at) || !(await won(at))) continue;
    chances += 1;
    if (await won(at + 1)) mistakes.push({ at, bite, wins: api.winning(await api.analyse(positions[at], signal)) });
  }
  return { mistakes, chances };
}

/**
 * @param {Route} route
 * @param {Game} game
 * @param {AbortSignal} signal
 */
async function review(route, game, signal) {
  const players = route.tableFirst ? ["the table", "you"] : ["you", "the table"];
  const won = yours(route, route.at);
  const title = won ? "You won" : "The table won";
  drawMatch(route, game, players);
  sayWaiting(title, "Looking for mistakes…");

  const { mistakes, chances } = await findMistakes(route, game, signal);
  const numbers = mistakes.map(({ at }) => at + 1);
  drawMatch(route, game, players, numbers);
  const tally = mistakes.length ? count(mistakes.length, "mistake") : "no mistakes";
  say(
    won ? "win" : "loss",
    icon(won ? "star" : "skull"),
    title,
    `The game took ${count(route.at, "move")}. You made ${tally}.`,
  );

  const items = mistakes.map(({ at, bite, wins }) => {
    const better = wins.length === 1 ? result(wins[0]) : "wins";
    const link = make(
      "a",
      { class: "entry lesson", href: href({ ...route, view: "explore", at }) },
      make("b", {}, `Move ${at + 1}: ${biteName(bite)} loses.`),
      ` From ${positionName(game.positions[at])}, ${listed(wins.map(biteName), "disjunction")} ${better}.`,
    );
    return make("li", {}, pointsAt(link, bite));
  });
  const blameless = chances ? "None. You kept every win." : "None. You never had a winning bite.";
  byId("mistakes").replaceChildren(...(items.length ? items : [make("li", { class: "note" }, blameless)]));
  byId("review").hidden = false;
}

/**
 * @param {Route} route
 * @param {Game} game
 * @param {AbortSignal} signal
 */
export async function play(route, game, signal) {
  const { at, moves, flip } = route;
  const position = game.positions[at];
  const restart = (/** @type {boolean} */ tableFirst) => go({ ...startingAt(route, route.position), tableFirst });
  const previousTurn = yours(route, at) ? at - 2 : at - 1;
  listMoves(moves, at);
  offer({
    undo: previousTurn >= 0 && (() => go({ ...route, moves: moves.slice(0, previousTurn), at: previousTurn })),
    "you-first": () => restart(false),
    "table-first": () => restart(true),
  });

  if (position.length === 0) return review(route, game, signal);

  if (yours(route, at)) {
    drawBar({ game, at, flip, onBite: (bite) => go(withMove(route, bite)) });
    if (at > 0) scrollTo(moves[at - 1]);
    const news = at > 0 ? `The table bit ${biteName(moves[at - 1])}.` : "Whoever eats the poison loses.";
    say("plain", String(at + 1), "Your move", cells(position) === 1 ? `${news} Only the poison is left.` : news);
    return;
  }

  drawBar({ game, at, flip, onBite: null });
  sayWaiting("The table's move", at > 0 ? `You bit ${biteName(moves[at - 1])}.` : "");
  const [answer] = await Promise.all([
    api.analyse(position, signal),
    new Promise((done) => setTimeout(done, PAUSE_MS)),
  ]);
  signal.throwIfAborted();
  // Replacing makes one step of Back take back a whole turn, where the table would otherwise reply again.
  go(withMove(route, answer.best ?? api.winning(answer)[0] ?? api.losing(answer)[0]), { replace: true });
}
