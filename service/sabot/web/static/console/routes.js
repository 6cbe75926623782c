// Which view an address shows. A view gets a context and the address's values, and returns what to show.

import { Problem } from "../common/api.js";
import { approvalsView } from "./views/approvals.js";
import { auditView } from "./views/audit.js";
import { auditsView } from "./views/audits.js";
import { deliveriesView } from "./views/deliveries.js";
import { streamView, tableEventsView } from "./views/events.js";
import { exportsView } from "./views/exports.js";
import { floorView } from "./views/floor.js";
import { journalView } from "./views/journal.js";
import { keysView } from "./views/keys.js";
import { playerView } from "./views/player.js";
import { revenueView } from "./views/revenue.js";
import { betView, roundView } from "./views/round.js";
import { roundsView } from "./views/rounds.js";
import { searchView } from "./views/search.js";
import { settingsView } from "./views/settings.js";
import { shoesView, shoeView } from "./views/shoes.js";
import { systemView } from "./views/system.js";
import { tableView } from "./views/table.js";
import { tablesView } from "./views/tables.js";

const ROUTES = [
  [/^\/(?:floor)?$/, "floor", floorView],
  [/^\/tables$/, "tables", tablesView],
  [/^\/tables\/([\w-]+)$/, "tables", roundsView],
  [/^\/tables\/([\w-]+)\/settings$/, "tables", tableView],
  [/^\/tables\/([\w-]+)\/shoes$/, "tables", shoesView],
  [/^\/tables\/([\w-]+)\/shoes\/([1-9]\d{0,14})$/, "tables", shoeView],
  [/^\/tables\/([\w-]+)\/rounds\/(\d+)$/, "tables", roundView],
  [/^\/tables\/([\w-]+)\/events$/, "tables", tableEventsView],
  [/^\/bets\/(\w+)$/, "tables", betView],
  [/^\/players\/(\w[^/]*)$/, "search", playerView],
  [/^\/search$/, "search", searchView],
  [/^\/approvals$/, "approvals", approvalsView],
  [/^\/deliveries$/, "deliveries", deliveriesView],
  [/^\/revenue$/, "revenue", revenueView],
  [/^\/audits$/, "audits", auditsView],
  [/^\/audits\/(\w+)$/, "audits", auditView],
  [/^\/exports$/, "exports", exportsView],
  [/^\/(cashier|house)\/events$/, "exports", streamView],
  [/^\/journal$/, "journal", journalView],
  [/^\/keys$/, "keys", keysView],
  [/^\/settings$/, "settings", settingsView],
  [/^\/system$/, "system", systemView],
];

export function route(path) {
  for (const [pattern, section, view] of ROUTES) {
    const match = path.match(pattern);
    if (match) return { section, draw: (context) => view(context, ...match.slice(1).map(decodeURIComponent)) };
  }
  return { draw: () => Promise.reject(new Problem(404, "route_not_found", "The back office has no such page.")) };
}
