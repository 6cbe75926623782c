// Finds a player, a bet or a round. If there is no match, the form shows the error and keeps what was typed.

import { betHref, path, playerHref, roundHref } from "../addresses.js";
import { field, form, numberField, tableField } from "../forms.js";
import { heading, section } from "../parts.js";
import { periodFields, withPeriod } from "../periods.js";
import { allTables } from "./tables.js";

// A wallet knows a bet by its round: the round's number, a hyphen and the bet's id.
function betIdIn(typed) {
  const [, id] = /^(?:\d+-)?([0-9a-f]{32})$/.exec(typed.toLowerCase()) ?? [];
  if (!id) throw new Error("A bet's id has 32 digits and letters from a to f. If you have only a part of it, search for the player.");
  return id;
}

export async function searchView(context) {
  const { api, signal } = context;
  const tables = await allTables(context);
  const required = { required: true, pattern: ".*\\w.*" };
  const go = (to) => signal.aborted || location.assign(to);
  return [
    heading([], "Search"),
    section("By player", form("Find player", [field("Player id", "id", required), periodFields()], async (values) => {
      const { id, ...period } = withPeriod(values);
      await api.get(path`/players/${id}/protection`);
      go(playerHref(id, period));
    })),
    section("By bet", form("Find bet", field("Bet id, or its round at your wallet", "id", { ...required, size: 36 }),
      async ({ id }) => go(betHref((await api.get(path`/bets/${betIdIn(id)}`)).bet)))),
    section("By round", form("Find round", [
      tableField("Table", tables, { required: true, value: tables.length === 1 && tables[0].id }),
      numberField("Round", "round", 1, null, { required: true }),
    ], async ({ table, round }) => go(roundHref(table, (await api.get(path`/tables/${table}/rounds/${round}`)).round)))),
  ];
}
