// The cashier's stream, and all that must agree across an operator's streams (docs/books.md).
//
// Some events are always written together with an event in another stream. Each of the two is kept as a half until
// the other is read.

import { Accounts, accountOf } from "./accounts.js";
import { ADJUSTMENT_STEPS, Adjustments, NEW_ADJUSTMENTS, WALLET_ADJUSTMENTS, termsOfAdjustment } from "./adjustments.js";
import { checkPlayerLimits } from "./allowances.js";
import { Approvals } from "./approvals.js";
import { sha256, toHex, utf8 } from "./bytes.js";
import { House } from "./house.js";
import { canonical } from "./json.js";
import { isEndorsed } from "./notes.js";
import { sumOf } from "./payouts.js";
import { checkOwnTable, gameOfTable, isOwnTable } from "./solo.js";
import { Transfers } from "./transfers.js";

const TRANSACTIONS = new Set(["money_deposited", "money_withdrawn", ...ADJUSTMENT_STEPS]);

// `entry` is that of the table's event, which comes directly after the debit or directly before the credit.
const termsOfHalf = (data, amount, round, entry) =>
  `${amount} ${data.currency} of ${data.player_id} in round ${round}, entry ${entry}`;

function addToGroup(groups, name, item) {
  if (!groups.has(name)) groups.set(name, []);
  groups.get(name).push(item);
}

// Give it the house stream first, then the cashier, then the tables. In any other order some checks are left out.
export class Books {
  // By stream: the last event up to which none is missing, and for a table what its later events depend on.
  #readings = new Map();
  #halves = new Map();
  #reconfigured = new Map();
  // By bet: the adjustments that no table has shown the bet of yet.
  #adjusted = new Map();
  #adjustments = null;
  #lastCashierSeq = null;
  #usages = new Map();
  #limited = new Set();
  #retryKeys = new Set();
  #tableOfBet = new Map();
  // By a table's stream: the highest round of an aborted debit. No bet vouches for such a debit's round.
  #aborted = new Map();
  #isRemote = false;
  #hasOwnCashier = false;
  #latest = 0;

  constructor(report) {
    this.report = report;
    this.accounts = new Accounts(report);
    this.house = new House(report);
    this.approvals = new Approvals(report);
    this.transfers = new Transfers(report, this.house);
  }

  // Each account's `{ player_id, currency, entry, balance }`, once `finish` has run.
  get balances() {
    return this.accounts.balances;
  }

  // `name` is such as "cashier" or "table/t", and `report.origin` is that stream's origin.
  async see(name, event) {
    if (!this.#readings.has(name)) this.#readings.set(name, { name, seq: 0, at: 0, changes: 0, lastRound: 0, calls: new Map() });
    const reading = this.#readings.get(name);
    const { type, seq, at } = event;
    const place = { stream: this.report.origin, seq, at };
    if (seq === reading.seq + 1) [reading.seq, reading.at] = [seq, at];
    this.#latest = Math.max(this.#latest, at);
    if (name === "cashier") {
      if (seq - 1 !== this.#lastCashierSeq) this.#adjustments = new Adjustments(seq, this.report, this.house);
      this.#lastCashierSeq = seq;
    }
    this.accounts.apply(event, place.stream);
    if (name === "house") await this.#onHouse(reading, event, place);
    else if (type === "log_resumed" || name === "anchors") return;
    else if (name !== "cashier") this.#onTable(reading, event, place);
    else if (TRANSACTIONS.has(type)) await this.#onTransfer(event, place);
    else this.#onWallet(event, place, reading.seq !== seq);
  }

  async #onHouse(reading, event, place) {
    if (reading.seq !== event.seq) return;
    const { type, data } = event;
    this.house.check(event, place);
    const granted = this.approvals.check(event);
    if (granted) this.#addApproved({ ...granted, by: data.by }, "house", "cashier", place);
    if (data.endorsement !== undefined) this.report.check(await isEndorsed(data), "wrong_setting", "The old key did not sign the endorsement of the new one.");
    if (type === "wallet_configured") this.#isRemote = true;
    else if (type === "protection_changed" && (data.after.limits || data.after.own_limits)) this.#limited.add(data.player_id);
    else if (type === "table_reconfigured") {
      const count = (this.#reconfigured.get(data.table) ?? 0) + 1;
      this.#reconfigured.set(data.table, count);
      const terms = canonical([data.before, data.after, data.by]);
      this.#addHalf(`Change ${count} of table ${data.table}`, { code: "wrong_setting", name: "house", other: `table/${data.table}`, terms, place });
    }
  }

  async #onTransfer(event, place) {
    const { report, house } = this;
    const { type, data } = event;
    const atStake = { [data.currency]: data.amount };
    const find = (code, message) => report.find(code, message, event.seq, { atStake });
    report.check(data.amount >= 1 && data.amount <= 1e12, "malformed_event", "Cannot verify: the amount is out of range.");
    if (WALLET_ADJUSTMENTS.has(type)) {
      this.#useWallet();
      house.require("wallet", place, "wrong_transfer");
    } else {
      this.#hasOwnCashier = true;
      if (this.#isRemote) house.findAtEnd(place, "wrong_transfer", `An operator with a remote wallet has no ${type}.`, atStake);
    }
    let asked = [type, data.player_id, data.currency, data.amount];
    if (ADJUSTMENT_STEPS.has(type)) {
      asked = [type, data.bet, data.amount, data.reason];
      this.#onAdjustment(event, place);
    } else if (type === "money_deposited") {
      house.checkAdmitted(data.player_id, place, atStake);
      this.#addUsage(event, place, "deposit", BigInt(data.amount));
    }
    const [retryKey, requestHash] = data.request.split(":");
    const expected = toHex(await sha256(utf8(canonical(asked)))).slice(0, 32);
    if (requestHash !== expected) find("wrong_request", `The request's hash is ${requestHash}, and should be ${expected}.`);
    if (this.#retryKeys.has(retryKey)) find("transfer_repeated", "Two transfers have one idempotency key.");
    this.#retryKeys.add(retryKey);
    house.checkAuthority(event, place);
    house.checkCurrencies([data.currency], place);
  }

  #onAdjustment(event, place) {
    const { type, data } = event;
    this.#adjustments.check(event, place);
    if (data.approval) this.#addApproved(data, "cashier", "house", place);
    const isBeforeTables = ![...this.#readings.keys()].some((name) => name.startsWith("table/"));
    if (NEW_ADJUSTMENTS.has(type) && isBeforeTables) addToGroup(this.#adjusted, data.bet, { data, place });
  }

  #addApproved(data, name, other, place) {
    const { approval, by, currency, amount } = data;
    const terms = `${termsOfAdjustment(data)} ${by}`;
    this.#addHalf(`Approval ${approval} of an adjustment`, { code: "wrong_adjustment", name, other, terms, currency, amount, place });
  }

  #useWallet() {
    this.report.check(this.#isRemote || !this.#hasOwnCashier, "wrong_transfer", "An operator with its own cashier has no remote wallet.");
    this.#isRemote = true;
  }

  #onWallet(event, place, isMidway) {
    const { type, data, ledger } = event;
    this.#useWallet();
    const debit = this.transfers.check(event, place, isMidway);
    if (!debit) return;
    const table = `table/${debit.table}`;
    if (type === "debit_aborted" && debit.round > (this.#aborted.get(table)?.round ?? 0)) this.#aborted.set(table, { round: debit.round, place });
    if (!ledger) return;
    const half = { name: "cashier", other: table, currency: data.currency, amount: data.amount, place };
    if (type === "debit_received") {
      const terms = `${termsOfHalf(data, data.amount, debit.round, ledger.entry + 1)}, ${data.transaction}, ${data.request}`;
      this.#addHalf(`The stake of bet ${data.bet}`, { ...half, terms });
    } else {
      const terms = termsOfHalf(data, data.amount, debit.round, ledger.entry - 1);
      this.#addHalf(`The payout of bet ${data.bet}`, { ...half, terms, call: data.call });
    }
  }

  #onTable(reading, event, place) {
    const { type, data } = event;
    this.house.checkAuthority(event, place);
    switch (type) {
      case "bet_placed":
        return this.#onBet(reading, event, place);
      case "bet_settled":
        return this.#onBetEnded(reading, event, place, data.payout, reading.calls.get(data.round));
      case "bet_cancelled":
        return this.#onBetEnded(reading, event, place, data.refund, "rollback");
      case "table_opened":
      case "rules_changed":
      case "limits_changed":
        return this.#onSettings(reading, event, place);
      case "shoe_shuffled":
        return this.house.checkPlaying(type, place);
      case "round_opened":
        reading.lastRound = data.round;
        return this.house.checkPlaying(type, place);
      case "round_resolved":
      case "round_voided":
      case "round_abandoned":
        return reading.calls.set(data.round, type === "round_resolved" ? "win" : "rollback");
      case "round_settled":
        return reading.calls.delete(data.round);
    }
  }

  #onSettings(reading, { type, data, seq }, place) {
    const { house } = this;
    const settings = { rules: data.rules ?? reading.settings?.rules ?? null, limits: data.limits };
    house.checkCurrencies(Object.keys(data.limits.other_currencies ?? {}), place);
    if (type === "table_opened") {
      reading.opened = data;
      if (isOwnTable(data.table) && !data.player_id) house.require(`shared table ${data.table}`, place);
      if (data.solo) house.noteOffer(data.table, settings, place.at);
      house.checkCurrencies([data.currency], place);
      if (data.sandbox_seed && !house.isSandbox) {
        house.accuse({ ...place, at: 0 }, "wrong_setting", "Only a sandbox operator may have a sandbox table.");
      }
    } else if (reading.seq === seq) {
      const terms = canonical([reading.settings ?? null, settings, data.by]);
      const what = `Change ${++reading.changes} of table ${reading.name.split("/")[1]}`;
      this.#addHalf(what, { code: "wrong_setting", name: reading.name, other: "house", terms, place });
    }
    reading.settings = settings;
    const own = reading.opened;
    // After a gap, the rules that new limits go with are not known.
    const isKnown = type !== "limits_changed" || reading.seq === seq;
    if (own?.player_id && isKnown) checkOwnTable(house, own, settings, this.#readings.get(`table/${gameOfTable(own.table)}`)?.opened, place);
  }

  #onBet({ name }, event, place) {
    const { house } = this;
    const { type, data, ledger } = event;
    const [{ bet, currency }, stake] = [data, sumOf(data.wagers)];
    const atStake = { [currency]: Number(stake) };
    const first = this.#tableOfBet.get(bet) ?? name;
    if (first !== name) house.findAtEnd(place, "bet_repeated", `Bet ${bet} has the id of a bet of ${first}.`, null);
    this.#tableOfBet.set(bet, first);
    house.checkPlaying(type, place, atStake);
    house.checkAdmitted(data.player_id, place, atStake);
    this.#addUsage(event, place, "bet", stake);
    for (const adjusted of this.#adjusted.get(bet) ?? []) {
      if (accountOf(adjusted.data) === accountOf(data) && adjusted.place.at >= place.at) continue;
      this.#refuseAdjustment(adjusted, `Bet ${bet} is not an earlier bet of ${adjusted.data.player_id} in ${adjusted.data.currency}.`);
    }
    this.#adjusted.delete(bet);
    if (data.transaction !== undefined) {
      this.#isRemote ||= !this.#hasOwnCashier;
      house.require("wallet", place, "wrong_transfer");
      const terms = `${termsOfHalf(data, stake, data.round, ledger.entry)}, ${data.transaction}, ${data.request}`;
      this.#addHalf(`The stake of bet ${bet}`, { name, other: "cashier", terms, currency, amount: Number(stake), place });
    } else if (this.#isRemote) {
      house.findAtEnd(place, "wrong_transfer", `The operator has a remote wallet, but bet ${bet} has no debit.`, atStake);
    }
  }

  #onBetEnded({ name }, event, place, amount, call) {
    const { data, ledger } = event;
    this.#addUsage(event, place, call, BigInt(amount));
    if (!this.#isRemote) return;
    const terms = termsOfHalf(data, amount, data.round, ledger.entry);
    this.#addHalf(`The payout of bet ${data.bet}`, { name, other: "cashier", terms, call, currency: data.currency, amount, place });
  }

  #addUsage({ data, ledger }, place, call, amount) {
    if (!this.#limited.has(data.player_id)) return;
    addToGroup(this.#usages, accountOf(data), { entry: ledger.entry, bet: data.bet, call, amount, place });
  }

  #refuseAdjustment({ data, place }, message) {
    this.house.findAtEnd(place, "wrong_adjustment", message, { [data.currency]: data.amount });
  }

  #addHalf(what, half) {
    const first = this.#halves.get(what);
    if (!first) return this.#halves.set(what, half);
    this.#halves.delete(what);
    const isSameCall = !first.call || !half.call || first.call === half.call;
    if (first.terms === half.terms && isSameCall && first.other === half.name && half.other === first.name) return;
    const amount = Math.max(first.amount, half.amount);
    this.#refuseHalf({ ...first, amount }, `${what} is not the same in ${half.name}.`);
  }

  #refuseHalf({ code = "wrong_transfer", currency, amount, place }, message) {
    const atStake = currency ? { [currency]: amount } : null;
    this.house.findAtEnd(place, code, message, atStake);
  }

  async finish(manifests) {
    const { accounts, house } = this;
    // Whether a manifest lists this event and its streams were all read whole; and whether a period that was all given holds this time.
    const isListed = (place) => manifests.listsWhole(place);
    const isInPeriod = (at) => manifests.hasPeriod && manifests.isInPeriod(at);
    accounts.finish(isListed, isInPeriod, manifests.hasPeriod);
    for (const [what, half] of this.#halves) {
      if (!half.code && this.transfers.adopted.has(what.split(" ").at(-1))) continue;
      // Only a wallet's halves, which have no `code`, are judged within a period: the others need the whole house stream.
      if (isListed(half.place) || (!half.code && isInPeriod(half.place.at)) || this.#readings.get(half.other)?.at > half.place.at) this.#refuseHalf(half, `${what} is missing from ${half.other}.`);
    }
    for (const [account, usages] of this.#usages) {
      // An entry that was not given could be a win or a refund, which leaves room under a limit.
      if (!accounts.incomplete.has(account)) checkPlayerLimits(...JSON.parse(account), usages, house);
    }
    for (const each of [...this.#adjusted.values()].flat().filter(({ place }) => isListed(place))) {
      this.#refuseAdjustment(each, `No table has the bet ${each.data.bet} that is adjusted.`);
    }
    for (const [table, { round, place }] of this.#aborted) {
      if (isListed(place) && round > this.#readings.get(table)?.lastRound) {
        house.findAtEnd(place, "wrong_transfer", `A debit is for round ${round}, which ${table} never opened.`, null);
      }
    }
    const { seq = 0, at = 0 } = this.#readings.get("cashier") ?? {};
    this.transfers.finish(isListed({ stream: this.report.origin, seq }) ? this.#latest : at);
    house.finish(isListed);
  }
}
