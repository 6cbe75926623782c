// Which view an address shows. A view gets a context and the address's values, and returns what to show.

import { Problem } from "../common/api.js";
import { auditView } from "./views/audit.js";
import { auditsView } from "./views/audits.js";
import { streamView, tableEventsView } from "./views/events.js";
import { exportsView } from "./views/exports.js";
import { playerView } from "./views/player.js";
import { betView, roundView } from "./views/round.js";
import { roundsView } from "./views/rounds.js";
import { searchView } from "./views/search.js";
import { shoesView, shoeView } from "./views/shoes.js";
import { tablesView } from "./views/tables.js";

const ROUTES = [
  [/^\/(?:tables)?$/, "tables", tablesView],
  [/^\/tables\/([\w-]+)$/, "tables", roundsView],
  [/^\/tables\/([\w-]+)\/shoes$/, "tables", shoesView],
  [/^\/tables\/([\w-]+)\/shoes\/([1-9]\d{0,14})$/, "tables", shoeView],
  [/^\/tables\/([\w-]+)\/rounds\/(\d+)$/, "tables", roundView],
  [/^\/tables\/([\w-]+)\/events$/, "tables", tableEventsView],
  [/^\/bets\/(\w+)$/, "tables", betView],
  [/^\/players\/(\w[^/]*)$/, "search", playerView],
  [/^\/search$/, "search", searchView],
  [/^\/audits$/, "audits", auditsView],
  [/^\/audits\/(\w+)$/, "audits", auditView],
  [/^\/exports$/, "exports", exportsView],
  [/^\/(cashier|house)\/events$/, "exports", streamView],
];

export function route(path) {
  for (const [pattern, section, view] of ROUTES) {
    const match = path.match(pattern);
    if (match) return { section, draw: (context) => view(context, ...match.slice(1).map(decodeURIComponent)) };
  }
  return { draw: () => Promise.reject(new Problem(404, "route_not_found", "The console has no such page.")) };
}
