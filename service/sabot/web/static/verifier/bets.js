// One round's bets, from placing to payout.

import { sha256, toHex, utf8 } from "./bytes.js";
import { canonical } from "./json.js";
import { Book } from "./limits.js";
import { oddsOn, payoutAt, payoutOfAll, sumOf } from "./payouts.js";
import { need } from "./report.js";

export class Bets {
  unpaid = new Map();
  ids = new Set();
  cancelled = [];
  #paid = new Set();
  #retryKeys = new Set();

  // `whole` is false for a coup's proof, where a bet or cancellation that is left out could change any sum.
  constructor(shoe, opening, whole, report) {
    // The shoe's limits can change while the round is open, and the round keeps its own.
    const { rules, limits, coups } = shoe;
    Object.assign(this, { terms: { rules, limits, coups }, opening, whole, report, rules });
  }

  async #isAsRequested({ round, player_id, currency, wagers, request }) {
    // Only a bet in the table's own currency can have been sent without one.
    for (const sent of currency === this.opening.currency ? [null, currency] : [currency]) {
      const asked = canonical(["bet_placed", this.opening.table, round, player_id, sent, wagers]);
      if (request.endsWith(toHex((await sha256(utf8(asked))).subarray(0, 16)))) return true;
    }
    return false;
  }

  async place(bet) {
    const [retryKey] = bet.request.split(":");
    if (!(await this.#isAsRequested(bet))) {
      const atStake = { [bet.currency]: Number(sumOf(bet.wagers)) };
      this.report.find("wrong_request", `Bet ${bet.bet} is not the bet that its request hash names.`, undefined, { atStake });
    }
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
    this.cancelled.push(bet);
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

  // By currency, what the unpaid bets are due, or their stakes while there is no outcome.
  outstanding(outcome, bets = this.unpaid.values()) {
    const due = new Map();
    for (const { currency, wagers } of bets) {
      due.set(currency, (due.get(currency) ?? 0) + Number(payoutOfAll(wagers, outcome, this.rules)));
    }
    return due.size ? Object.fromEntries(due) : null;
  }

  reportUnpaid(outcome, seq) {
    for (const bet of this.whole ? this.unpaid.values() : []) {
      const message = `Bet ${bet.bet} of round ${bet.round} is not paid in this file.`;
      this.report.find("payout_missing", message, seq, { atStake: this.outstanding(outcome, [bet]) });
    }
  }

  #book(bet, sign) {
    if (!this.book || !this.whole) this.book = new Book(this.terms, this.opening.currency, this.whole);
    if (!this.whole && sign < 0n) return;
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
