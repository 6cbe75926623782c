// The operator's tables, and the heading that one table's views share.

import { h } from "../../common/dom.js";
import { href, path, roundHref, shoeHref } from "../addresses.js";
import { badge, count, NONE, time } from "../format.js";
import { grid, heading, link, PAGE, paged } from "../parts.js";

const marks = (table) => [badge(table.status), table.sandbox && [" ", badge("sandbox: its cards are public")]];

export const trailTo = (id) => [["Tables", "#/tables"], [`Table ${id}`, href(path`/tables/${id}`)]];

export const tableHeading = (table, current) => [
  heading([["Tables", "#/tables"]], `Table ${table.id}`, marks(table)),
  h("nav", { class: "tabs", "aria-label": "This table" },
    [["Rounds", ""], ["Shoes", "/shoes"], ["Events", "/events"]].map(([name, rest]) =>
      h("a", { href: href(path`/tables/${table.id}` + rest), "aria-current": name === current && "page" }, name))),
];

export async function tablesView({ api, query }) {
  const { tables, next } = await api.get("/tables", { after: query.after, limit: PAGE });
  const list = grid("Tables", [
    ["Table", ({ id }) => link(href(path`/tables/${id}`), id)],
    ["Status", marks],
    ["Currency", (table) => table.currency],
    ["Latest round", ({ id, round }) => (round ? link(roundHref(id, round.round), `Round ${count(round.round)}`) : NONE)],
    ["Round opened", ({ round }) => time(round?.opened_at)],
    ["Shoe in play", ({ id, live_shoe: live }) => (live ? link(shoeHref(id, live.shoe), `Shoe ${count(live.shoe)}`) : NONE)],
  ], tables, "No table has been opened yet.");
  const turns = [query.after != null && ["First", { after: null }], next != null && ["Next", { after: next }]];
  return [heading([], "Tables"), paged("tables", list, turns)];
}
