// The operator's tables, also the closed ones, and the heading that one table's views share.

import { h } from "../../common/dom.js";
import { href, path, roundHref, shoeHref, tableHref } from "../addresses.js";
import { badge, count, NONE, tableStatus, time } from "../format.js";
import { grid, heading, link, pagedHere } from "../parts.js";

const marks = (table) => [tableStatus(table.status), table.sandbox && [" ", badge("sandbox: its cards are public")]];

export const allTables = ({ api }) => api.all("/tables", "tables");

export const trailTo = (id) => [["Tables", href("/tables")], [`Table ${id}`, href(path`/tables/${id}`)]];

export const tableHeading = (table, current) => [
  heading([["Floor", href("/floor")], ["Tables", href("/tables")]], table.name === table.id ? `Table ${table.id}` : table.name,
    table.name !== table.id && h("span", { class: "muted" }, table.id), marks(table)),
  h("nav", { class: "tabs", "aria-label": "This table" },
    [["Settings", "/settings"], ["Rounds", ""], ["Shoes", "/shoes"], ["Events", "/events"]].map(([name, rest]) =>
      h("a", { href: href(path`/tables/${table.id}` + rest), "aria-current": name === current && "page" }, name))),
];

export async function tablesView(context) {
  const list = (tables) => grid("Tables", [
    ["Table", ({ id }) => link(tableHref(id), id)],
    ["Name", (table) => table.name],
    ["Status", marks],
    ["Currency", (table) => table.currency],
    ["Latest round", ({ id, round }) => (round ? link(roundHref(id, round.round), `Round ${count(round.round)}`) : NONE)],
    ["Round opened", ({ round }) => time(round?.opened_at)],
    ["Shoe in play", ({ id, live_shoe: live }) => (live ? link(shoeHref(id, live.shoe), `Shoe ${count(live.shoe)}`) : NONE)],
  ], tables, "No table has been opened yet.");
  return [heading([], "Tables"), pagedHere("tables", await allTables(context), context.query.tables, list, 200)];
}
