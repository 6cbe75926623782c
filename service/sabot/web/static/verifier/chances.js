// Exact odds from a full shoe, and what they say of a pay table and of cancelled bets (docs/log.md).

import { nextHand, outcomeOf } from "./drawing.js";
import { canonical } from "./json.js";
import { oddsOn, payoutAt, ratioOf } from "./payouts.js";

const BY_POINTS = [..."KA23456789"].map((rank) => `${rank}S`);
const SUSPICIOUS_CHANCE = 1 / 40;
const LUCK_RATES = Array.from({ length: 110 }, (_, step) => 2 ** (3 - step / 2));

const isOnPairs = (spot) => spot.endsWith("_pair");
// The ordered ways to take `count` of `cards`. Six of 416 is still an exact number.
const waysToTake = (cards, count) => (count ? cards * waysToTake(cards - 1, count - 1) : 1);

// An outcome for each pair of totals and hand sizes, with the number of six-card sequences that end so.
function countResults({ drawing, decks }) {
  const left = BY_POINTS.map((_, points) => (points ? 4 : 16) * decks);
  const [coup, found] = [{ player: [], banker: [] }, new Map()];
  (function deal(ways, dealt, player, banker) {
    const hand = nextHand(coup, drawing);
    if (!hand) {
      const key = ((player * 10 + banker) * 4 + coup.player.length) * 4 + coup.banker.length;
      if (!found.has(key)) found.set(key, { outcome: outcomeOf(coup), count: 0 });
      found.get(key).count += ways * waysToTake(52 * decks - dealt, 6 - dealt);
      return;
    }
    BY_POINTS.forEach((card, points) => {
      coup[hand].push(card);
      const totals = hand === "player" ? [(player + points) % 10, banker] : [player, (banker + points) % 10];
      deal(ways * left[points]--, dealt + 1, ...totals);
      left[points]++;
      coup[hand].pop();
    });
  })(1, 0, 0, 0);
  return [...found.values()];
}

// The same for each combination of pairs. Ranks and suits are interchangeable, so Player's cards have four shapes.
function countPairs({ decks }) {
  const deck = [..."SHDC"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => rank + suit));
  const found = new Map();
  for (const [second, alike] of Object.entries({ AS: 1, AH: 3, "2S": 12, "2H": 36 })) {
    for (const banker of deck.flatMap((third) => deck.map((fourth) => [third, fourth]))) {
      const cards = ["AS", second, ...banker];
      const copiesLeft = cards.map((card, i) => decks - cards.slice(0, i).filter((each) => each === card).length);
      const outcome = outcomeOf({ player: ["AS", second], banker });
      const key = [outcome.player, outcome.banker].flatMap(({ pair, perfect }) => [pair, perfect]).join();
      if (!found.has(key)) found.set(key, { outcome, count: 0 });
      found.get(key).count += copiesLeft.reduce((a, b) => a * b, 52 * alike * waysToTake(52 * decks - 4, 2));
    }
  }
  return [...found.values()];
}

const countsByGame = new Map();

function countsFor(rules, onPairs) {
  const key = canonical([rules.decks, onPairs || rules.drawing]);
  if (!countsByGame.has(key)) countsByGame.set(key, (onPairs ? countPairs : countResults)(rules));
  return countsByGame.get(key);
}

// The spots that favour the player or return under 75%, sorted.
export function unusualSpots(rules) {
  const sequences = BigInt(waysToTake(52 * rules.decks, 6));
  const isUnusual = (spot) => {
    // Every line pays this stake exactly.
    const stake = Object.values(rules.pays[spot]).reduce((product, odds) => product * ratioOf(odds)[1], 1n);
    const paid = ({ outcome, count }) => BigInt(count) * payoutAt(oddsOn(spot, outcome, rules), stake);
    const returned = countsFor(rules, isOnPairs(spot)).reduce((sum, each) => sum + paid(each), 0n);
    return returned > stake * sequences || 4n * returned < 3n * stake * sequences;
  };
  return Object.keys(rules.pays).filter(isUnusual).sort();
}

function unitGain(odds) {
  if (!odds) return -1;
  const [a, b] = ratioOf(odds);
  return Number(a) / Number(b);
}

// The called-off wagers of one currency.
export class Luck {
  #logBounds = LUCK_RATES.map(() => 0);

  // `stakes` has all such wagers on one coup, by spot. `gain` is their payouts less their stakes.
  add(rules, stakes, gain) {
    const sequences = waysToTake(52 * rules.decks, 6);
    const moments = [false, true].map((onPairs) => {
      const staked = Object.entries(stakes).filter(([spot]) => isOnPairs(spot) === onPairs);
      const gains = new Map(staked.length ? [] : [[0, sequences]]);
      for (const { outcome, count } of staked.length ? countsFor(rules, onPairs) : []) {
        const each = staked.reduce((sum, [spot, stake]) => sum + stake * unitGain(oddsOn(spot, outcome, rules)), 0);
        if (count) gains.set(each, (gains.get(each) ?? 0) + count);
      }
      const best = Math.max(...gains.keys());
      const meanAt = (rate) => [...gains].reduce((sum, [each, count]) => sum + count * Math.exp(rate * (each - best)), 0) / sequences;
      return LUCK_RATES.map((rate) => rate * best + Math.log(meanAt(rate)));
    });
    LUCK_RATES.forEach((rate, i) => (this.#logBounds[i] += moments[0][i] + moments[1][i] - rate * gain));
  }

  get isSuspicious() {
    return Math.min(...this.#logBounds) < Math.log(SUSPICIOUS_CHANCE);
  }
}
