// Spots, odds, cards, results and refusals in the player's language.

import { h } from "./dom.js";
import { dateTime, has, list, money, number, t } from "./language.js";

const SUITS = { S: ["♠", "spades"], H: ["♥", "hearts"], D: ["♦", "diamonds"], C: ["♣", "clubs"] };

// `player`, `banker` and `tie` also name the hands and the winner.
export function spotName(spot) {
  const [, total] = /^tie_(\d)$/.exec(spot) ?? [];
  return total ? t("spot.tie_at", { total }) : t(`spot.${spot}`);
}

// "19:20" is "0.95:1". Odds that two decimals cannot hold stay as they are.
export function odds(pays) {
  const [won, staked] = pays.split(":").map(Number);
  if (!won) return t("odds.push");
  return won < staked && (100 * won) % staked === 0 ? `${number(won / staked)}:1` : pays;
}

export function cardName([rank, suit]) {
  const named = has(`rank.${rank}`) ? t(`rank.${rank}`) : rank;
  return t(`card.${SUITS[suit][1]}`, { rank: named });
}

export function card(code) {
  const [[symbol, suit], rank] = [SUITS[code[1]], code[0]];
  const face = [h("b", {}, rank === "T" ? "10" : rank), h("i", {}, symbol)];
  return h("span", { class: `card ${suit}`, role: "img", "aria-label": cardName(code) }, face);
}

// Takes a round that is over.
export function resultOf({ winner, player, banker, public_reason: reason }) {
  if (!winner) return t("result.void", { reason: t(`void.${has(`void.${reason}`) ? reason : "house_decision"}`) });
  const [high, low] = [player.total, banker.total].sort().reverse();
  return winner === "tie" ? t("result.tie", { total: high }) : t(`result.${winner}`, { high, low });
}

// Takes stakes by spot.
export const wagersOf = (stakes, currency) =>
  list(Object.entries(stakes).map(([spot, stake]) => t("wager.on", { amount: money(stake, currency), spot: spotName(spot) })));

// Codes that mean the same to a player.
const ALIKE = {
  technical: `malformed_request idempotency_key_missing route_not_found method_not_allowed body_too_large
    unsupported_media_type idempotency_key_reused internal_error secret_lost table_has_no_seats`,
  busy: "rate_limited table_busy overloaded too_many_watchers",
  down: "store_unavailable secret_unavailable operator_frozen rebuild_needed",
  not_found: "round_not_found bet_not_found shoe_not_found player_not_found",
  unauthorized: "session_not_found",
  spot_limit_reached: "stake_above_maximum",
};

function limitReached({ kind, span, set_by: setBy, isUsedUp }, values) {
  if (!kind) return t("refusal.player_limit_reached");
  const limit = t(`limit.${kind}.${span}`);
  const words = t(isUsedUp ? "limit.used_up" : "limit.passed", { ...values, limit });
  return `${words} ${t(setBy === "player" ? "limit.own_until" : "limit.until", values)}`;
}

// Takes a Problem of api.js. The server's own text is never shown: it is English, and written for programmers.
export function refusalOf({ code, facts = {} }) {
  const { spot, amount, currency, until, kind, reason, coup } = facts ?? {};
  const isForGood = until >= Number.MAX_SAFE_INTEGER;
  const values = {
    coup,
    spot: spot && spotName(spot),
    amount: amount == null ? null : money(amount, currency),
    // A time beyond the year 275760 is no date.
    until: until && dateTime(Math.min(until, 8.64e15)),
  };
  if (code === "player_limit_reached") return limitReached(facts, values);
  if (code === "player_excluded" && isForGood) return t("excluded.for_good");
  if (code === "player_excluded" && until) return t(`excluded.${has(`excluded.${kind}`) ? kind : "operator"}`, values);
  if (code === "wallet_refused" && has(`wallet.${reason}`)) return t(`wallet.${reason}`);
  const name = Object.keys(ALIKE).find((each) => ALIKE[each].split(/\s+/).includes(code)) ?? code;
  return t(`refusal.${has(`refusal.${name}`) ? name : "other"}`, values);
}
