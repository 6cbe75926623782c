// A table's rounds, newest first.

import { h } from "../../common/dom.js";
import { path, roundHref, shoeHref, wholeOr } from "../addresses.js";
import { byCurrency, count, NONE, outcome, time } from "../format.js";
import { form, numberField } from "../forms.js";
import { empty, grid, link, paged, windowOf } from "../parts.js";
import { tableHeading } from "./tables.js";

const hand = ({ cards, total }) => (cards.length ? [h("b", {}, String(total)), h("span", { class: "muted" }, ` · ${cards.join(" ")}`)] : NONE);

export const betsIn = ({ totals }) => (totals ? count(Object.values(totals).reduce((sum, each) => sum + each.bets, 0)) : NONE);
export const totalOf = ({ totals }, what, money) => byCurrency(totals, (each, currency) => money(each[what], currency));

export async function roundList({ api, query, money }, id, first, last) {
  const page = windowOf(first, last, wholeOr(query.before, Infinity));
  const { rounds } = await api.get(path`/tables/${id}/rounds`, page.query);
  const list = grid("Rounds", [
    ["Round", ({ round }) => link(roundHref(id, round), `Round ${count(round)}`)],
    ["Result", outcome],
    ["Player", (round) => hand(round.player)],
    ["Banker", (round) => hand(round.banker)],
    ["Opened", (round) => time(round.opened_at)],
    ["Shoe", ({ shoe }) => link(shoeHref(id, shoe), `Shoe ${count(shoe)}`), "minor"],
    ["Bets", betsIn, "number"],
    ["Staked", (round) => totalOf(round, "staked", money), "number minor"],
    ["Paid", (round) => totalOf(round, "paid", money), "number minor"],
  ], rounds.reverse());
  return paged("rounds", list, page.turns, `Rounds ${count(page.high)} to ${count(page.low)}`);
}

export async function roundsView(context, id) {
  const table = await context.api.get(path`/tables/${id}`);
  if (!table.round) return [tableHeading(table, "Rounds"), empty("No round has been opened at this table yet.")];
  const latest = table.round.round;
  const number = numberField(`Round, 1 to ${count(latest)}`, "round", 1, latest, { required: true });
  return [
    tableHeading(table, "Rounds"),
    form("Go to round", number, ({ round }) => location.assign(roundHref(id, Number(round)))),
    await roundList(context, id, 1, latest),
  ];
}
