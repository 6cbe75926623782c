// Keeps the rounds that were settled with bets unpaid, because a late payout can still repair them.

import { need } from "./report.js";

// As in docs/findings.md. A kept round takes memory for its paid bets too.
const MAX_OWED_BETS = 100_000;
const MAX_KEPT_BETS = 500_000;

export class LatePayouts {
  #kept = new Map();
  #owedBets = 0;
  #keptBets = 0;
  #lastSettled = 0;

  constructor(report) {
    this.report = report;
  }

  // Call at each round_settled. Returns false if the round owes nothing, or there is no room for it.
  keep(round, at) {
    const [owed, kept] = [this.#owedBets + round.bets.unpaid.size, this.#keptBets + round.bets.ids.size];
    this.#lastSettled = round.number;
    if (!round.bets.unpaid.size || owed > MAX_OWED_BETS || kept > MAX_KEPT_BETS) return false;
    [this.#owedBets, this.#keptBets] = [owed, kept];
    this.#kept.set(round.number, { ...round, settledSeq: this.report.seq, settledAt: at });
    return true;
  }

  list({ round, bet, currency, payout }, at) {
    const afterMs = this.#kept.has(round) ? at - this.#kept.get(round).settledAt : null;
    this.report.list("latePayouts", { seq: this.report.seq, round, bet, currency, payout, afterMs });
  }

  // Returns false if the round is not yet settled. The caller then judges the payout like any other.
  pay(data) {
    const isSettled = data.round <= this.#lastSettled;
    if (!this.report.check(isSettled, "misplaced_event", `Bet ${data.bet} is marked late before its round is settled.`)) return false;
    const round = this.#kept.get(data.round);
    need(round, "payout_doubled", `Bet ${data.bet} is paid though round ${data.round} has nothing left to settle.`);
    round.bets.settle(data, round.outcome);
    return true;
  }

  // Each bet that is still unpaid becomes a finding at its round_settled.
  finish() {
    for (const { bets, outcome, settledSeq } of this.#kept.values()) bets.reportUnpaid(outcome, settledSeq);
  }
}
