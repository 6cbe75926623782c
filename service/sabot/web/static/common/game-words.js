// Spots, odds, cards, results and refusals in the player's language.

import { h } from "./dom.js";
import { has, number, t } from "./language.js";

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

// Takes a Problem of api.js. The server's own text is never shown: it is English, and written for programmers.
export function refusalOf({ code }) {
  return t(`refusal.${has(`refusal.${code}`) ? code : "other"}`);
}
