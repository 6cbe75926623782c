// Checks that every debit from a remote wallet ends in exactly one credit or one rollback (docs/books.md).

import { totalByCurrency } from "./currencies.js";
import { DAY_MS, need } from "./report.js";

const MAY_FOLLOW = {
  debit_requested: ["debit_received", "debit_aborted"],
  debit_received: ["credit_queued"],
  debit_aborted: ["transfer_closed"],
  credit_queued: ["transfer_closed"],
};
const FLIPPED_BITS = { bet: 0n, win: 1n, rollback: 2n };

export function transactionIdOf(bet, call) {
  const digits = (BigInt(`0x${bet}`) ^ FLIPPED_BITS[call]).toString(16).padStart(32, "0");
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export class Transfers {
  #open = new Map();
  #debited = new Set();
  // The bets whose debits were requested before a slice of the cashier begins, with the latest step of each.
  adopted = new Map();

  constructor(report, house) {
    this.report = report;
    this.house = house;
  }

  // Returns the data of the event's debit, unless the event is out of turn or the debit is from before a slice.
  check(event, place, isMidway) {
    const { report, house } = this;
    const { type, data } = event;
    need(/^[0-9a-f]{32}$/.test(data.bet), "malformed_event", "Cannot verify: the bet's id is not 32 hex digits.");
    if (type === "debit_requested" && !this.#debited.has(data.bet)) {
      this.#debited.add(data.bet);
      report.same(data.transaction, transactionIdOf(data.bet, "bet"), "wrong_transfer", "The id of the bet call");
      house.require("wallet", place, "wrong_transfer");
      house.require(`table ${data.table}`, place, "wrong_transfer");
      house.checkCurrencies([data.currency], place);
      this.#open.set(data.bet, { debit: data, last: event, place });
      return data;
    }
    const { debit, last } = this.#open.get(data.bet) ?? {};
    if (!last && isMidway && (this.adopted.has(data.bet) ? MAY_FOLLOW[this.adopted.get(data.bet)]?.includes(type) : !this.#debited.has(data.bet))) {
      this.#debited.add(data.bet);
      this.adopted.set(data.bet, type);
      return null;
    }
    if (!last || !MAY_FOLLOW[last.type].includes(type)) {
      report.find("wrong_transfer", `${type} for bet ${data.bet} is repeated or out of turn.`);
      return null;
    }
    if (type === "transfer_closed") this.#checkClosing(event, last.data, place);
    else this.#checkMovement(event, debit);
    if (type === "transfer_closed" || (type === "debit_aborted" && data.rollback === undefined)) this.#open.delete(data.bet);
    else this.#open.set(data.bet, { debit, last: event, place });
    return debit;
  }

  #checkMovement({ type, data, ledger, seq }, debit) {
    const { report } = this;
    if (data.rollback !== undefined) {
      report.same(data.rollback, transactionIdOf(data.bet, "rollback"), "wrong_transfer", "The id of the rollback call");
    }
    const transaction = data.call ? transactionIdOf(data.bet, data.call) : debit.transaction;
    const expected = [debit.player_id, debit.currency, (data.call === "win" ? data : debit).amount, transaction, debit.request];
    const recorded = [data.player_id, data.currency, data.amount, data.transaction, data.request ?? debit.request];
    report.same(JSON.stringify(recorded), JSON.stringify(expected), "wrong_transfer", `The transfer for bet ${data.bet}`);
    // With a remote wallet, the account must return to 0. Any money left in it was not sent to the wallet.
    const kept = (ledger?.balance ?? 0) - (type === "debit_received" ? data.amount : 0);
    const atStake = { [data.currency]: Math.abs(kept) };
    if (kept) report.find("wrong_transfer", `${kept} is left in the account of ${data.player_id}.`, seq, { atStake });
  }

  #checkClosing(event, owed, place) {
    const { report, house } = this;
    const { bet, transaction, sent, by, reason } = event.data;
    report.same(transaction, owed.rollback ?? owed.transaction, "wrong_transfer", "The transaction that is closed");
    if (by !== undefined) {
      house.checkAuthority(event, place);
      report.check(!sent && reason !== undefined, "wrong_transfer", "A transfer closed by hand is not sent, and has a reason.");
    } else if (!sent && owed.amount) {
      const atStake = { [owed.currency]: owed.amount };
      report.find("wrong_transfer", `The transfer for bet ${bet} is closed, but was never sent.`, event.seq, { atStake });
    } else if (!sent) house.require("setting to leave losses unsent", place, "wrong_transfer");
  }

  // `now` is the latest time at which the cashier is known to have had no further event.
  finish(now) {
    const [inTime, waiting] = [[], []];
    for (const transfer of this.#open.values()) {
      const { debit, last, place: { stream, seq, at } } = transfer;
      // A received debit waits for its round, and the table's replay judges that.
      if (now <= at + DAY_MS || last.type === "debit_received") inTime.push(transfer);
      else if (last.type === "debit_requested") {
        const message = `The debit for bet ${debit.bet} is neither received nor aborted.`;
        const atStake = { [debit.currency]: debit.amount };
        this.report.owe(at + DAY_MS, "transfer_overdue", "transfer_pending", message, { atStake, seq, stream });
      }
      // An honest house cannot make a wallet answer, so this is never a finding.
      else waiting.push(transfer);
    }
    this.#leave(inTime, "have not ended", true);
    this.#leave(waiting, "have been owed for over a day", false);
  }

  #leave(transfers, state, routine) {
    if (!transfers.length) return;
    const [{ debit, place }] = transfers;
    const atStake = totalByCurrency(transfers.map(({ last }) => [last.data.currency, last.data.amount]));
    const message = `${transfers.length} wallet debit(s) ${state}, first that of bet ${debit.bet}.`;
    this.report.skip("transfer_pending", message, { routine, atStake, stream: place.stream });
  }
}
