// Checks a round's bets against the table's spots and limits.

import { possibleOutcomes } from "./drawing.js";
import { canonical } from "./json.js";
import { oddsOn, payoutAt, paysExactly } from "./payouts.js";

const MAX_STAKE = 10 ** 12;

let lastPaytables = { rules: null };

// The odds by spot on each kind of coup that pays differently. Slow, so kept until the rules change.
function paytablesOf(rules) {
  const text = canonical(rules);
  if (lastPaytables.rules !== text) {
    const tables = possibleOutcomes(rules.drawing).map((outcome) =>
      Object.fromEntries(Object.keys(rules.pays).map((spot) => [spot, oddsOn(spot, outcome, rules)])),
    );
    lastPaytables = { rules: text, tables: [...new Map(tables.map((each) => [canonical(each), each])).values()] };
  }
  return lastPaytables.tables;
}

export class Book {
  #staked = new Map();
  #losses = new Map();

  // `whole` is false if the file lacks some of the round's bets. Those could offset a loss, so max_loss is not
  // checked.
  constructor({ rules, limits, coups }, currency, whole) {
    Object.assign(this, { rules, coups, whole, bothHands: limits.both_hands ?? true });
    this.limits = new Map([...Object.entries(limits.other_currencies ?? {}), [currency, limits]]);
  }

  // Adds a bet, or with a sign of -1n takes it back. Returns what is then wrong, in words.
  change(bet, sign) {
    const limits = this.limits.get(bet.currency);
    if (!limits) return [`the table does not take ${bet.currency}`];
    const wagers = Object.entries(bet.wagers);
    const faults = wagers.length ? [] : ["it has no wager"];
    for (const [spot, stake] of wagers) {
      const total = this.#add([bet.player_id, spot, bet.currency], sign * BigInt(stake));
      this.#add([bet.player_id, spot], sign);
      if (sign > 0n) faults.push(this.#wagerFault(spot, stake, total, { ...limits, ...limits.spots?.[spot] }));
    }
    if (!this.bothHands && ["player", "banker"].every((spot) => this.#add([bet.player_id, spot], 0n))) {
      faults.push("the player backs both hands");
    }
    if (this.whole && limits.max_loss !== undefined && this.#worstLoss(bet, sign) > BigInt(limits.max_loss)) {
      faults.push(`the house could lose more than ${limits.max_loss}`);
    }
    return faults.filter(Boolean);
  }

  #add(parts, change) {
    const key = JSON.stringify(parts);
    const total = (this.#staked.get(key) ?? 0n) + change;
    this.#staked.set(key, total);
    return total;
  }

  #wagerFault(spot, stake, total, { min = 1, max }) {
    const { rules } = this;
    if (!rules.pays[spot]) return `${spot} is not on offer`;
    if (this.coups >= (rules.last_coups[spot] ?? Infinity)) return `${spot} is not taken this deep in the shoe`;
    if (stake < Math.max(min, 1) || stake > MAX_STAKE) return `a stake of ${stake} on ${spot} is out of range`;
    if (max !== undefined && total > BigInt(max)) return `the player has ${total} on ${spot}, over ${max}`;
    if (rules.rounding === "refuse" && !paysExactly(spot, BigInt(stake), rules)) return `${stake} on ${spot} does not pay exactly`;
    return null;
  }

  #worstLoss({ currency, wagers }, sign) {
    this.paytables ??= paytablesOf(this.rules);
    const stakes = Object.entries(wagers).map(([spot, stake]) => [spot, BigInt(stake)]);
    const before = this.#losses.get(currency) ?? [];
    const losses = this.paytables.map((odds, i) =>
      stakes.reduce((loss, [spot, stake]) => loss + sign * (payoutAt(odds[spot], stake) - stake), before[i] ?? 0n),
    );
    this.#losses.set(currency, losses);
    return losses.reduce((worst, loss) => (loss > worst ? loss : worst));
  }
}
