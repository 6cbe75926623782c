// Spots, their lines in order of precedence, and what a wager pays. Money is BigInt.

const wins = (hand, total, count) => (o) =>
  o.winner === hand && (total === undefined || o[hand].total === total) && (!count || o[hand].count === count);
const naturalTie = (o) => o.winner === "tie" && o.player.natural && o.banker.natural;
const winsBy = (hand, points) => (o) =>
  o.winner === hand && !o[hand].natural && Math.abs(o.player.total - o.banker.total) === points;
const tieOn = (total) => (o) => o.winner === "tie" && o.player.total === total;

const bonusLines = (hand) => ({
  natural: (o) => o.winner === hand && o[hand].natural,
  natural_tie: naturalTie,
  ...Object.fromEntries([4, 5, 6, 7, 8, 9].map((points) => [`by_${points}`, winsBy(hand, points)])),
});

export const SPOTS = {
  player: { win: wins("player") },
  banker: { win_with_6: wins("banker", 6), win_with_three_card_7: wins("banker", 7, 3), win: wins("banker") },
  tie: { win: (o) => o.winner === "tie" },
  player_pair: { win: (o) => o.player.pair },
  banker_pair: { win: (o) => o.banker.pair },
  either_pair: { win: (o) => o.player.pair || o.banker.pair },
  perfect_pair: {
    both_hands: (o) => o.player.perfect && o.banker.perfect,
    win: (o) => o.player.perfect || o.banker.perfect,
  },
  dragon_7: { win: wins("banker", 7, 3) },
  panda_8: { win: wins("player", 8, 3) },
  player_bonus: bonusLines("player"),
  banker_bonus: bonusLines("banker"),
  small: { win: (o) => o.player.count + o.banker.count === 4 },
  big: { win: (o) => o.player.count + o.banker.count > 4 },
  lucky_6: { two_cards: wins("banker", 6, 2), three_cards: wins("banker", 6, 3) },
  super_6: { win: wins("banker", 6) },
  ...Object.fromEntries(Array.from({ length: 10 }, (_, total) => [`tie_${total}`, { win: tieOn(total) }])),
};

const STAKE_BACK = "0:1";
export const ratioOf = (odds) => odds.split(":").map(BigInt);

export const sumOf = (amounts) => Object.values(amounts).reduce((sum, each) => sum + BigInt(each), 0n);

// The odds that a spot pays on an outcome, or null if it loses. No outcome means a void.
export function oddsOn(spot, outcome, rules) {
  if (!outcome) return STAKE_BACK;
  const offered = rules.pays[spot] ?? {};
  for (const [line, isMet] of Object.entries(SPOTS[spot])) if (offered[line] && isMet(outcome)) return offered[line];
  if (outcome.winner !== "tie" || (spot !== "player" && spot !== "banker")) return null;
  return rules.ties === "returned" || (rules.ties === "naturals-returned" && naturalTie(outcome)) ? STAKE_BACK : null;
}

export function payoutAt(odds, stake) {
  if (!odds) return 0n;
  const [a, b] = ratioOf(odds);
  return stake + (stake * a) / b;
}

export const paysExactly = (spot, stake, rules) =>
  Object.values(rules.pays[spot]).map(ratioOf).every(([a, b]) => (stake * a) % b === 0n);

// What a bet's wagers pay together.
export const payoutOfAll = (wagers, outcome, rules) =>
  Object.entries(wagers).reduce((sum, [spot, stake]) => sum + payoutAt(oddsOn(spot, outcome, rules), BigInt(stake)), 0n);
