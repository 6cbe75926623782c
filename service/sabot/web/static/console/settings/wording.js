// Settings in words. Each function returns an object of labels and texts, and `differences` compares two of them.

import { named } from "../../common/words.js";
import { counted, exclusionText, NONE, timeText, yesOrNo } from "../format.js";

export const differences = (before, after, absent = "None") =>
  Object.keys({ ...before, ...after })
    .filter((label) => before?.[label] !== after[label])
    .map((label) => [label, before ? before[label] ?? absent : NONE, after[label] ?? absent]);

// Leaves out what is not set.
const worded = (pairs) => Object.fromEntries(pairs.filter(([, text]) => text != null && text !== false));
const each = (object, pairsOf) => Object.entries(object ?? {}).flatMap(([name, value]) => pairsOf(name, value));
const set = (money, minor, currency) => minor != null && money(minor, currency);

export const TIES = { returned: "Are returned", lost: "Are lost", "naturals-returned": "Are returned on a tie of naturals" };
export const ROUNDINGS = { down: "Are rounded down", refuse: "Only stakes that pay exactly" };
export const THRESHOLDS = { adjustment_cap: "Cap on adjustments", large_wager: "Large wager", large_win: "Large win", large_transaction: "Large transaction" };
export const SPANS = ["day", "week", "month"];

export const paysText = (lines) =>
  Object.keys(lines).sort().map((line) => (line === "win" ? lines.win : `${lines[line]}\u00a0(${line.replaceAll("_", " ")})`)).join(", ");

function totals(list) {
  const isRun = list.length > 2 && list.at(-1) - list[0] === list.length - 1;
  return isRun ? `${list[0]} to ${list.at(-1)}` : list.join(", ") || "nothing";
}

export const drawingWords = (drawing) => worded([
  ["Player draws on", totals(drawing.player)],
  ["If Player stood, Banker draws on", totals(drawing.banker_if_player_stood)],
  ...each(drawing.banker_if_player_drew, (total, cards) => [[`Banker on ${total} draws against`, totals(cards)]]),
]);

export const shoeWords = (rules) => worded([
  ["Decks", String(rules.decks)],
  ["Cards behind the cut card", String(rules.cut_card)],
  ["Burn cards", yesOrNo(rules.burn)],
  ["A new shoe for each coup", yesOrNo(rules.shuffle_every_coup)],
  ["On a tie, Player and Banker wagers", TIES[rules.ties]],
  ["Winnings", ROUNDINGS[rules.rounding]],
  ["Public beacon", yesOrNo(Boolean(rules.beacon))],
  ["A stuck round may be abandoned after", counted(rules.abandon_after_seconds, "second")],
  ...each(rules.last_coups, (spot, coup) => [[`${named(spot)}: last coup`, String(coup)]]),
]);

export const ruleWords = (rules) => ({
  ...worded(each(rules.pays, (spot, lines) => [[`${named(spot)} pays`, paysText(lines)]])),
  ...shoeWords(rules),
  ...drawingWords(rules.drawing),
});

export function limitWords(limits, tableCurrency, money) {
  const inCurrency = (currency, { min, max, max_loss: loss, spots }, suffix = ` in ${currency}`) => [
    [`Minimum${suffix}`, money(min ?? 1, currency)],
    [`Maximum${suffix}`, set(money, max, currency)],
    [`Most the house can lose in a round${suffix}`, set(money, loss, currency)],
    ...each(spots, (spot, own) => [
      [`${named(spot)} minimum${suffix}`, set(money, own.min, currency)],
      [`${named(spot)} maximum${suffix}`, set(money, own.max, currency)],
    ]),
  ];
  return worded([
    ...inCurrency(tableCurrency, limits, ""),
    ...each(limits.other_currencies, inCurrency),
    ["A player may back both hands", yesOrNo(limits.both_hands ?? true)],
  ]);
}

export const tableWords = ({ name, currency, solo, betting_seconds: betting, pause_seconds: pause, seats }) => worded([
  ["Name", name],
  ["Currency", currency],
  ["Dealing", solo ? "Each player has a table of their own" : betting ? `By itself, after ${counted(betting, "second")} of betting` : "When your system asks"],
  ["Pause between rounds", pause != null && counted(pause, "second")],
  ["Seats", seats != null && String(seats.length ?? seats)],
]);

export const limitLabel = (kind, span) => `${named(kind)} per ${span}`;

export const playerLimitWords = (limits, money, whose = "") =>
  worded(each(limits, (currency, kinds) => each(kinds, (kind, spans) => each(spans, (span, most) =>
    [[`${limitLabel(kind, span)} in ${currency}${whose}`, set(money, most, currency)]]))));

// Takes a player's protection as the log has it.
export const protectionWords = (held, money) => worded([
  ["Operator's exclusion", exclusionText(held.excluded_until)],
  ["Player's own exclusion", exclusionText(held.own_exclusion?.until)],
  ["Suspended", yesOrNo(held.suspended ?? false)],
  ...Object.entries({ ...playerLimitWords(held.limits, money), ...playerLimitWords(held.own_limits, money, ", the player's own") }),
  ...(held.raises ?? []).map(({ currency, kind, span, amount, due_at: due }) =>
    [`${limitLabel(kind, span)} in ${currency}, waiting`, `${set(money, amount, currency) || "No limit"} from ${timeText(due)}`]),
]);

export const thresholdWords = (thresholds, currency, money) =>
  worded(Object.entries(THRESHOLDS).map(([name, label]) => [label, set(money, thresholds?.[name], currency)]));
