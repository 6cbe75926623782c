// A bet as lists show it, its files, and its adjustments.

import { h } from "../common/dom.js";
import { carriedOutButton, reverseButton } from "./actions/adjustments.js";
import { betHref, path, playerHref } from "./addresses.js";
import { downloadButton } from "./downloads.js";
import { badge, time } from "./format.js";
import { actions, code, grid, link, quoted } from "./parts.js";

export const TRANSACTIONS = {
  money_deposited: "Deposit",
  money_withdrawn: "Withdrawal",
  balance_adjusted: "Adjustment",
  adjustment_reversed: "Reversal",
  adjustment_owed: "Adjustment",
  reversal_owed: "Reversal",
  adjustment_carried_out: "Carried out",
};

export const playerLink = ({ player_id: id }) => link(playerHref(id), id);

// The whole id, so that it can be copied into a search or a letter.
export const betLink = ({ bet }) => h("a", { class: "id", href: betHref(bet) }, code(bet));

export const pendingMarks = ({ requests, transfers }, bet) => [
  transfers.some((each) => each.bet === bet) && badge("not at the wallet", "bad"),
  requests.some((each) => each.bet === bet) && badge("request waiting", "warn"),
];

export const caseButton = (context, bet, isForStaff) =>
  downloadButton(context, isForStaff ? "Case file for a regulator" : "Case file for the player",
    `case-${bet}${isForStaff ? "-staff" : ""}.json`, path`/bets/${bet}/case`, { staff: isForStaff });

// Where an adjustment or a reversal stands, given the steps that follow it.
function standingOf({ type, seq, adjustment }, steps) {
  const has = (number, ...types) => steps.some((step) => step.adjustment === number && types.includes(step.type));
  const isReversed = has(seq, "adjustment_reversed", "reversal_owed");
  const isDone = has(seq, "adjustment_carried_out");
  const isOwed = !isDone && (type === "adjustment_owed" ? !isReversed : type === "reversal_owed" && has(adjustment, "adjustment_carried_out"));
  return { isReversed, isDone, isOwed };
}

// `steps` has every step that follows one of `rows`.
export function adjustmentGrid(context, rows, steps, nameOf, hasBets) {
  const standings = new Map(rows.map((row) => [row, standingOf(row, steps)]));
  function marks(row) {
    const { isReversed, isDone, isOwed } = standings.get(row);
    return [isReversed && badge("reversed"), isOwed && badge("owed", "warn"), isDone && badge("carried out", "good"), row.approval && badge("two admins")];
  }
  function buttons(row) {
    const { isReversed, isOwed } = standings.get(row);
    return actions(isOwed && carriedOutButton(context, row), row.compensation > 0 && !isReversed && reverseButton(context, row, isOwed));
  }
  return grid("Adjustments", [
    ["When", (row) => time(row.at)],
    ["What", (row) => h("div", { class: "marks" }, TRANSACTIONS[row.type], marks(row))],
    ["Amount", (row) => context.money(row.compensation || row.amount, row.currency), "number"],
    ["Who and why", (row) => [nameOf(row.by), row.approval && " granted a request", ": ", quoted(row.reason), hasBets && h("div", {}, betLink(row))], "long"],
    context.may("admin") && ["Actions", buttons, "buttons"],
  ], rows, "No complaint has been upheld.");
}
