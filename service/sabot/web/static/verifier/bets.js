// One round's bets, from placing to payout.

import { Book } from "./limits.js";
import { oddsOn, payoutAt, sumOf } from "./payouts.js";
import { need } from "./report.js";

export class Bets {
  unpaid = new Map();
  ids = new Set();
  #paid = new Set();
  #retryKeys = new Set();

  constructor(shoe, currency, whole, report) {
    this.book = new Book(shoe, currency, whole);
    this.rules = shoe.rules;
    this.report = report;
  }

  place(bet) {
    const [retryKey] = bet.request.split(":");
    need(!this.ids.has(bet.bet), "bet_repeated", `Bet ${bet.bet} is placed twice.`);
    this.report.check(!this.#retryKeys.has(retryKey), "bet_repeated", `Bet ${bet.bet} repeats another's idempotency key.`);
    this.ids.add(bet.bet);
    this.#retryKeys.add(retryKey);
    this.unpaid.set(bet.bet, bet);
    this.#book(bet, 1n);
    this.report.checked.bets++;
  }

  cancel(data) {
    const bet = this.#take(data);
    this.report.same(BigInt(data.refund), sumOf(bet.wagers), "wrong_payout", "The refund");
    this.#book(bet, -1n);
  }

  // `outcome` is null for a round that was not dealt.
  settle(data, outcome) {
    const { wagers } = this.#take(data);
    for (const spot of new Set([...Object.keys(wagers), ...Object.keys(data.payouts)])) {
      const due = spot in wagers ? payoutAt(oddsOn(spot, outcome, this.rules), BigInt(wagers[spot])) : null;
      const paid = spot in data.payouts ? BigInt(data.payouts[spot]) : null;
      this.report.same(paid, due, "wrong_payout", `In round ${data.round}, the payout on ${spot} to ${data.player_id}`);
    }
    this.report.same(BigInt(data.payout), sumOf(data.payouts), "wrong_payout", "The sum of the payouts");
    this.report.checked.payouts++;
  }

  reportUnpaid(seq) {
    for (const { bet, round } of this.unpaid.values()) {
      this.report.find("payout_missing", `Bet ${bet} of round ${round} is not paid in this file.`, seq);
    }
  }

  #book(bet, sign) {
    for (const fault of this.book.change(bet, sign)) {
      this.report.find("bet_outside_limits", `${sign > 0n ? "With" : "Without"} bet ${bet.bet}, ${fault}.`);
    }
  }

  #take({ bet: id, player_id, currency }) {
    const bet = this.unpaid.get(id);
    need(!this.#paid.has(id), "payout_doubled", `Bet ${id} is paid twice.`);
    const theirs = bet?.player_id === player_id && bet.currency === currency;
    need(theirs, "payout_without_bet", `${player_id} has no bet ${id} in ${currency} on this round.`);
    this.unpaid.delete(id);
    this.#paid.add(id);
    return bet;
  }
}
