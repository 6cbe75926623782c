// A player's bets in a period.

import { named } from "../../common/words.js";
import { href, path, roundHref } from "../addresses.js";
import { badge, count, time } from "../format.js";
import { form, periodFields } from "../forms.js";
import { grid, heading, link, PAGE, paged } from "../parts.js";
import { betLink } from "./round.js";

export async function playerView({ api, query, money }, id) {
  const { from, to, after } = query;
  const { bets, next } = await api.get(path`/players/${id}/bets`, { from, to, after, limit: PAGE });
  const list = grid("Bets", [
    ["Bet", betLink],
    ["Placed", (bet) => time(bet.placed_at)],
    ["Round", (bet) => link(roundHref(bet.table, bet.round), `${bet.table}, round ${count(bet.round)}`)],
    ["Status", (bet) => badge(bet.status)],
    ["Wagers", (bet) => Object.entries(bet.wagers).map(([spot, stake]) => `${named(spot)} ${money(stake, bet.currency)}`).join(", ")],
    ["Payout", (bet) => money(bet.payout, bet.currency), "number"],
  ], bets, `This player has placed no bet${from || to ? " in this period" : ""}.`);
  const turns = [after != null && ["Oldest", { after: null }], next != null && ["Newer", { after: next }]];
  return [
    heading([["Search", "#/search"]], `Bets of ${id}`),
    form("Show period", periodFields(query), (period) => location.assign(href(path`/players/${id}`, period))),
    paged("bets", list, turns, bets.length ? "Oldest first" : null),
  ];
}
