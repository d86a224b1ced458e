// Shows what the URL says, each time it changes.

import { current, go, href, rewrite, startingAt } from "./address.js";
import * as api from "./api.js";
import { attempt, sayWaiting } from "./banner.js";
import * as board from "./board.js";
import { offer, withdrawAll } from "./controls.js";
import { byId, refill } from "./dom.js";
import { explore } from "./explore.js";
import { MAX_CELLS, cells, drawable, read, replay, transposed, write } from "./game.js";
import { openings } from "./openings.js";
import { play } from "./play.js";
import { cancelSetup, fillSetup } from "./setup.js";
import { firstBar, showTables } from "./tables.js";
import { positionName } from "./words.js";

/** @import { Route } from "./address.js" */

const TITLES = { explore: "Explore", play: "Play", openings: "Openings" };

/** Cancels the current questions when the URL changes, so that a late answer is never shown for a newer position. */
let visit = new AbortController();

/** The last game shown, which the tabs carry from view to view. */
let carried = { route: startingAt(current(), ""), playFrom: "" };

/** @param {Route} route */
function linkTabs(route) {
  const { flip } = route;
  const targets = {
    explore: carried.route,
    play: carried.route.view === "play" ? carried.route : startingAt(carried.route, carried.playFrom),
    openings: route,
  };
  for (const view of /** @type {const} */ (["explore", "play", "openings"])) {
    const tab = byId(`tab-${view}`);
    tab.setAttribute("href", href({ ...targets[view], view, flip }));
    tab.setAttribute("aria-current", view === route.view ? "page" : "false");
  }
}

/** Takes down all that was said of the last position. @param {Route} route */
function reset(route) {
  cancelSetup();
  withdrawAll();
  offer({ flip: () => go({ ...current(), flip: !route.flip }) });
  linkTabs(route);
  refill(byId("bites"), []);
  byId("strategy").textContent = "";
  byId("notice").textContent = "";
  byId("review").hidden = true;
  byId("flip").setAttribute("aria-pressed", String(route.flip));
  document.body.dataset.view = route.view;
  document.title = `${TITLES[route.view]} · Chomp`;
}

/**
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function startingPosition(text, signal) {
  const plain = read(text);
  if (plain && cells(plain) <= MAX_CELLS) return plain;
  board.clear();
  refill(byId("moves"), []);
  fillSetup([], text);
  sayWaiting("Loading…");
  return drawable(plain ?? (text ? (await api.probe(text, signal)).position : firstBar(await api.tables(signal))));
}

/**
 * @param {Route} asked
 * @param {AbortSignal} signal
 */
async function showGame(asked, signal) {
  const start = await startingPosition(asked.position, signal);
  const game = replay(start, asked.moves);
  const { moves, positions } = game;
  const route = { ...asked, position: write(start), moves, at: Math.min(asked.at, moves.length) };
  if (start.length === 0 && route.view === "play") return go({ ...route, view: "explore" }, { replace: true });
  rewrite(route);
  if (moves.length < asked.moves.length) {
    byId("notice").textContent =
      `Move ${moves.length + 1} in the link is not a bite of its position, so the game stops before it.`;
  }

  const shown = positions[route.at].length > 0 ? positions[route.at] : start;
  carried = { route, playFrom: start.length > 0 ? write(shown) : "" };
  linkTabs(route);
  fillSetup(shown);
  document.title = `${positionName(shown)} · ${TITLES[route.view]} · Chomp`;
  const turned = moves.map(({ row, col }) => ({ row: col, col: row }));
  offer({ transpose: () => go({ ...route, position: write(transposed(start)), moves: turned }) });
  await (route.view === "play" ? play : explore)(route, game, signal);
}

function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const route = current();
  reset(route);
  attempt(signal, () => (route.view === "openings" ? openings(route, signal) : showGame(route, signal)));
}

addEventListener("popstate", show);
show();
// A failure here is ignored: the header can do without the list of tables, and the banner reports a dead server.
api.tables(new AbortController().signal).then(showTables, () => {});
