// What cancelled bets would have paid, over all the tables of one report.

import { Luck } from "./chances.js";
import { payoutOfAll, sumOf } from "./payouts.js";

const cancellationsByReport = new WeakMap();

export class Cancellations {
  summary = { count: 0, would_have_paid: {}, suspicious: false };
  #luck = new Map();

  static of(report) {
    if (!cancellationsByReport.has(report)) cancellationsByReport.set(report, new Cancellations());
    report.extras.cancellations = cancellationsByReport.get(report).summary;
    return cancellationsByReport.get(report);
  }

  // Call once for each coup, with all the cancelled bets that it would have decided.
  price(bets, outcome, rules) {
    const priced = bets.filter(({ wagers }) => Object.keys(wagers).every((spot) => rules.pays[spot]));
    for (const currency of new Set(priced.map((bet) => bet.currency))) {
      const stakes = {};
      let paid = 0n;
      for (const { wagers } of priced.filter((bet) => bet.currency === currency)) {
        paid += payoutOfAll(wagers, outcome, rules);
        for (const [spot, stake] of Object.entries(wagers)) stakes[spot] = (stakes[spot] ?? 0) + stake;
      }
      const before = new Map(Object.entries(this.summary.would_have_paid)).get(currency) ?? 0;
      this.summary.would_have_paid[currency] = before + Number(paid);
      if (!this.#luck.has(currency)) this.#luck.set(currency, new Luck());
      this.#luck.get(currency).add(rules, stakes, Number(paid - sumOf(stakes)));
      this.summary.suspicious = [...this.#luck.values()].some((luck) => luck.isSuspicious);
    }
  }
}
