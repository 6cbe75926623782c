// A round's replay, with its bets.

import { h } from "../../common/dom.js";
import { compensationIn, readPending, upholdButton } from "../actions/adjustments.js";
import { path, roundHref, shoeHref, wholeOr } from "../addresses.js";
import { adjustmentGrid, betLink, caseButton, pendingMarks, playerLink } from "../bets.js";
import { downloadButton } from "../downloads.js";
import { badge, count, outcome, time } from "../format.js";
import { namesOf } from "../keys.js";
import { actions, code, cursorTurns, facts, grid, heading, linkButton, ownTelling, PAGE, paged, section } from "../parts.js";
import { stepper } from "../stepper.js";
import { workings } from "../wagers.js";
import { betsIn, totalOf } from "./rounds.js";
import { trailTo } from "./tables.js";

async function followed(context, bet) {
  const { api, money } = context;
  const [steps, pending] = await Promise.all([api.all(path`/bets/${bet.bet}/adjustments`, "adjustments", { order: "newest" }), readPending(context)]);
  return section("This bet",
    facts([
      ["Player", playerLink(bet)],
      ["Status", h("div", { class: "marks" }, badge(bet.status), pendingMarks(pending, bet.bet))],
      ["Placed", time(bet.placed_at)],
      ["Payout", money(bet.payout, bet.currency)],
      steps.length > 0 && ["Compensation", money(compensationIn(steps), bet.currency)],
      ["Bet", code(bet.bet)],
    ]),
    workings(bet, money),
    steps.length > 0 && adjustmentGrid(context, steps, steps, await namesOf(context, steps.map(({ by }) => by))),
    actions(upholdButton(context, bet.bet), caseButton(context, bet.bet, false), caseButton(context, bet.bet, true)));
}

function betList({ query, money }, { bets, next }) {
  const whenEmpty = next != null ? "No bet among these events. There may be older ones." : query.before ? "There is no older bet." : "Nobody has bet on this round.";
  const list = grid("Bets", [
    ["Bet", betLink, "ids"],
    ["Player", playerLink],
    ["Wagers", (bet) => workings(bet, money), "wide"],
    ["Payout", (bet) => money(bet.payout, bet.currency), "number"],
  ], bets, whenEmpty);
  return paged("bets", list, cursorTurns(query, next, "before"));
}

export async function roundView(context, id, number) {
  const { api, query, money } = context;
  const base = path`/tables/${id}/rounds/${number}`;
  const [{ round, steps, bet }, bets, table] = await Promise.all([
    api.get(`${base}/replay`, { bet: query.bet }),
    api.get(`${base}/replay/bets`, { before: query.before, limit: PAGE }),
    api.get(path`/tables/${id}`),
  ]);
  const neighbour = (text, to) => to >= 1 && to <= table.round.round && linkButton(roundHref(id, to), text);
  return [
    heading([...trailTo(id), [`Shoe ${count(round.shoe)}`, shoeHref(id, round.shoe)]], `Replay of round ${count(round.round)}`,
      outcome(round), table.sandbox && badge("sandbox")),
    ownTelling("This replay is the house's own telling of its log."),
    facts([
      ["Opened", time(round.opened_at)],
      ["Status", badge(round.status)],
      ["Bets", betsIn(round)],
      ["Staked", totalOf(round, "staked", money)],
      ["Paid", totalOf(round, "paid", money)],
      round.void_reason != null && ["Reason", h("bdi", {}, round.void_reason), "wide"],
    ]),
    bet && await followed(context, bet),
    stepper(id, steps, wholeOr(query.step), (step) => step.type === "bet_settled" && workings(bet, money)),
    actions(
      neighbour("← Previous round", round.round - 1),
      neighbour("Next round →", round.round + 1),
      round.winner && downloadButton(context, bet ? "Proof of this bet" : "Proof of this coup", `proof-${id}-${number}.json`, `${base}/proof`, { bet: query.bet })),
    section("Bets of the round", betList(context, bets)),
  ];
}

export async function betView(context, id) {
  const { table, round, bet } = await context.api.get(path`/bets/${id}`);
  if (!context.signal.aborted) history.replaceState(null, "", roundHref(table, round, { bet }));
  return roundView({ ...context, query: { bet } }, table, round);
}
