// Finds a round, a bet or a player. If there is no match, the form shows the error and keeps what was typed.

import { href, path, roundHref } from "../addresses.js";
import { field, form, periodFields, tableField } from "../forms.js";
import { heading, section } from "../parts.js";

export async function searchView({ api, signal }) {
  const { tables } = await api.get("/tables");
  const required = { required: true, pattern: ".*\\w.*" };
  const go = (to) => signal.aborted || location.assign(to);
  return [
    heading([], "Search"),
    section("By round", form("Find round", [
      tableField("Table", "tables", tables, { required: true, value: tables.length === 1 && tables[0].id }),
      field("Round", "round", { type: "number", min: 1, required: true }),
    ], async ({ table, round }) => go(roundHref(table, (await api.get(path`/tables/${table}/rounds/${round}`)).round)))),
    section("By bet", form("Find bet", field("Bet id", "id", { ...required, size: 36 }), async ({ id }) => {
      const { table, round, bet } = await api.get(path`/bets/${id.toLowerCase()}`);
      go(roundHref(table, round, { bet }));
    })),
    section("By player", form("Find player", [field("Player id", "id", required), periodFields()], async ({ id, ...period }) => {
      await api.get(path`/players/${id}/bets`, { ...period, limit: 1 });
      go(href(path`/players/${id}`, period));
    })),
  ];
}
