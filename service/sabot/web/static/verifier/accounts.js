// Balances, as far as one stream shows them: an entry is checked when the one before it is in the stream too.

import { sumOf } from "./payouts.js";
import { need } from "./report.js";

const CHANGES = {
  money_deposited: (data) => BigInt(data.amount),
  balance_adjusted: (data) => BigInt(data.amount),
  debit_received: (data) => BigInt(data.amount),
  credit_queued: (data) => -BigInt(data.amount),
  money_withdrawn: (data) => -BigInt(data.amount),
  bet_placed: (data) => -sumOf(data.wagers),
  bet_cancelled: (data) => BigInt(data.refund),
  bet_settled: (data) => BigInt(data.payout),
};
const ONCE_ONLY = new Set(["money_deposited", "money_withdrawn", "balance_adjusted"]);

export class Accounts {
  unlinked = 0;
  #latest = new Map();
  #retryKeys = new Set();

  constructor(report) {
    this.report = report;
  }

  apply({ type, data, ledger }) {
    const { report } = this;
    need(!ledger === !CHANGES[type], "malformed_event", `Cannot verify ${type} ${ledger ? "with" : "without"} a ledger.`);
    if (!ledger) return;
    const account = JSON.stringify([data.player_id, data.currency]);
    const last = this.#latest.get(account) ?? { entry: 0, balance: 0 };
    const before = BigInt(ledger.balance) - CHANGES[type](data);
    this.#latest.set(account, ledger);
    if (ledger.entry === last.entry + 1) {
      report.same(before, BigInt(last.balance), "wrong_balance", `The balance that ${data.player_id}'s entry starts from`);
      report.checked.balances++;
    } else {
      report.check(ledger.entry > last.entry, "wrong_balance", `${data.player_id}'s entries do not count upwards.`);
      report.check(before >= 0n, "wrong_balance", `${data.player_id}'s entry starts from a negative balance.`);
      this.unlinked++;
    }
    if (ONCE_ONLY.has(type)) {
      const [retryKey] = data.request.split(":");
      report.check(!this.#retryKeys.has(retryKey), "transfer_repeated", "Two transfers have one idempotency key.");
      this.#retryKeys.add(retryKey);
    }
  }
}
