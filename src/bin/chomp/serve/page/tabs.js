// Where each tab leads. Explore and Play each keep their own game.

import { href, parse, startingAt } from "./address.js";
import { byId } from "./dom.js";
import { recall, remember } from "./memory.js";

/** @import { Route } from "./address.js" */

/** The last game that a view showed. @param {Route["view"]} view */
export const lastIn = (view) => (recall(view) ? parse(recall(view)) : null);

/**
 * Remembers a game that is on show.
 * @param {Route} route
 * @param {string} shown The position that a match would start from.
 */
export function keep(route, shown) {
  remember(route.view, href(route));
  if (route.view === "explore" && shown !== recall("shown")) {
    remember("shown", shown);
    // A match that has not begun follows the explorer.
    if (lastIn("play")?.moves.length === 0) remember("play", "");
  }
}

/** @param {Route} route */
export function linkTabs(route) {
  const [line, match] = [lastIn("explore"), lastIn("play")];
  const losesNothing = !line || (line.moves.length === 0 && line.position === match?.position);
  const targets = {
    explore: (losesNothing && match) || line || startingAt(route, ""),
    play: match ?? startingAt(route, recall("shown")),
    openings: route,
  };
  for (const view of /** @type {const} */ (["explore", "play", "openings"])) {
    const tab = byId(`tab-${view}`);
    tab.setAttribute("href", href({ ...targets[view], view, flip: route.flip }));
    tab.setAttribute("aria-current", view === route.view ? "page" : "false");
  }
}
