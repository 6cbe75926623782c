// Checks that a table's settings are ones that the server accepts.

import { unusualSpots } from "./chances.js";
import { ratioOf } from "./payouts.js";

const MAX_ABANDON_SECONDS = 30 * 86_400;
const MOST_AMOUNT = 10 ** 12;

const isWithin = (value, low, high) => value >= low && value <= high;
const commonFactor = (a, b) => (b ? commonFactor(b, a % b) : a);

function arePlayable({ decks, cut_card, abandon_after_seconds, drawing, pays, last_coups }) {
  const rises = (row, highest) => row.every((total, i) => total <= highest && total > (row[i - 1] ?? -1));
  const areOdds = ([a, b]) => a < 100_000n && b < 100_000n && a <= 1000n * b;
  const isSideBet = (spot) => pays[spot] && !["player", "banker", "tie"].includes(spot);
  return (
    cut_card <= 52 * (decks - 1) &&
    isWithin(abandon_after_seconds, 1, MAX_ABANDON_SECONDS) &&
    [drawing.player, drawing.banker_if_player_stood].every((row) => rises(row, 7)) &&
    Object.values(drawing.banker_if_player_drew).every((row) => rises(row, 9)) &&
    Object.values(pays).map(Object.values).every((lines) => lines.length && lines.map(ratioOf).every(areOdds)) &&
    Boolean(pays.player?.win && pays.banker?.win) &&
    Object.entries(last_coups).every(([spot, last]) => isSideBet(spot) && isWithin(last, 1, 52 * decks))
  );
}

// Whether some stake is allowed on every spot.
function leaveRoom({ min = 1, max = MOST_AMOUNT, spots = {}, max_loss }, { pays, rounding }) {
  const hasRoom = (spot) => {
    const [least, most] = [spots[spot]?.min ?? min, spots[spot]?.max ?? max].map(BigInt);
    const lines = Object.values(pays[spot]).map(ratioOf);
    const units = rounding === "down" ? [] : lines.map(([a, b]) => b / commonFactor(a, b));
    const unit = units.reduce((a, b) => (a * b) / commonFactor(a, b), 1n);
    const smallest = ((least + unit - 1n) / unit) * unit;
    return smallest <= most && (max_loss === undefined || lines.every(([a, b]) => (smallest * a) / b <= max_loss));
  };
  return min <= max && Object.keys(spots).every((spot) => pays[spot]) && Object.keys(pays).every(hasRoom);
}

export function isPlayable({ rules, limits }, { currency }) {
  const others = limits.other_currencies ?? {};
  return arePlayable(rules) && !Object.hasOwn(others, currency) && [limits, ...Object.values(others)].every((each) => leaveRoom(each, rules));
}

export function checkPlayable(terms, opening, report) {
  return report.check(isPlayable(terms, opening), "unknown_rule", "Cannot verify: no table can have these rules and limits.");
}

// `data` is that of table_opened or rules_changed.
export function checkSettings(data, opening, report) {
  if (!checkPlayable(data, opening, report)) return;
  const [given, due] = [[...(data.acknowledged ?? [])].sort(), unusualSpots(data.rules)].map((spots) => `[${spots}]`);
  report.same(given, due, "wrong_setting", "The list of spots acknowledged to favour the player or return under 75%");
  const isTimed = opening.betting_seconds !== undefined;
  report.check(isTimed || !data.rules.beacon, "wrong_setting", "A beacon table has no betting time.");
  const hasBoth = data !== opening || isTimed === (opening.pause_seconds !== undefined);
  report.check(hasBoth, "wrong_setting", "The table has only one of betting_seconds and pause_seconds.");
}
