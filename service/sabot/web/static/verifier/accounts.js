// Balances. Consecutive entries in one stream form a run, and each account's runs must join into one chain from 0.

import { totalByCurrency } from "./currencies.js";
import { sumOf } from "./payouts.js";
import { need } from "./report.js";

const CHANGES = {
  money_deposited: (data) => BigInt(data.amount),
  balance_adjusted: (data) => BigInt(data.amount),
  adjustment_reversed: (data) => -BigInt(data.amount),
  debit_received: (data) => BigInt(data.amount),
  credit_queued: (data) => -BigInt(data.amount),
  money_withdrawn: (data) => -BigInt(data.amount),
  bet_placed: (data) => -sumOf(data.wagers),
  bet_cancelled: (data) => BigInt(data.refund),
  bet_settled: (data) => BigInt(data.payout),
};

export class Accounts {
  balances = [];
  // The accounts that lack entries, once `finish` has run.
  incomplete = new Set();
  #runs = new Map();

  constructor(report) {
    this.report = report;
  }

  apply({ type, data, ledger, seq, at }, stream = this.report.origin) {
    const { report } = this;
    need(!ledger === !CHANGES[type], "wrong_balance", `The ${type} event comes ${ledger ? "with" : "without"} a ledger entry.`);
    if (!ledger) return;
    const account = accountOf(data);
    if (!this.#runs.has(account)) this.#runs.set(account, []);
    const runs = this.#runs.get(account);
    const [run, change] = [runs.at(-1), CHANGES[type](data)];
    const before = BigInt(ledger.balance) - change;
    if (run?.stream === stream) {
      if (ledger.entry === run.last.entry + 1 && before === BigInt(run.last.balance)) {
        [run.last, run.lastAt] = [ledger, at];
        report.checked.balances++;
        return;
      }
      report.check(ledger.entry >= run.last.entry, "wrong_balance", `${data.player_id}'s entries do not count upwards.`);
    }
    runs.push({ entry: ledger.entry, before, last: ledger, lastAt: at, stream, seq, at });
  }

  finish(isListed, isInPeriod, hasPeriod) {
    const unexplained = [];
    for (const [account, runs] of this.#runs) {
      const [player_id, currency] = JSON.parse(account);
      let [last, lastAt] = [{ entry: 0, balance: 0 }, 0];
      for (const run of runs.sort((a, b) => a.entry - b.entry || a.at - b.at)) {
        const offBy = Math.abs(Number(run.before - BigInt(last.balance)));
        const find = (code, message, atStake) => this.report.find(code, message, run.seq, { stream: run.stream, atStake });
        if (run.entry === last.entry + 1 || run.before < 0n) {
          const message = `${player_id}'s entry starts from ${run.before}, and should start from ${last.balance}.`;
          if (offBy) find("wrong_balance", message, { [currency]: offBy });
          this.report.checked.balances++;
        } else if (run.entry <= last.entry || isListed(run) || (last.entry && isInPeriod(lastAt) && isInPeriod(run.at))) {
          find("wrong_balance", `${player_id}'s next entry is ${run.entry}, and should be ${last.entry + 1}.`, { [currency]: offBy });
        } else {
          this.incomplete.add(account);
          if (offBy) unexplained.push([currency, offBy]);
        }
        if (run.at < lastAt) find("time_runs_backwards", `Entry ${run.entry} of ${player_id} is earlier than the entry before it.`);
        ({ last, lastAt } = run);
      }
      this.balances.push({ player_id, currency, ...last });
    }
    if (!this.incomplete.size) return;
    if (hasPeriod) return this.report.skip("outside_slices", `${this.incomplete.size} balance(s) rest on entries outside the period.`, { routine: true });
    const message = `${this.incomplete.size} balance(s) rest on entries that are in no export given.`;
    this.report.skip("streams_not_supplied", message, { routine: false, atStake: totalByCurrency(unexplained) });
  }
}

export const accountOf = (data) => JSON.stringify([data.player_id, data.currency]);
