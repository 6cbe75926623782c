// Checks the house stream, and holds the other streams' events to what it says (docs/books.md).
// A `place` is where an event is: `{ stream, seq, at }`.

import { ISO_CURRENCIES, totalByCurrency } from "./currencies.js";
import { offsetsThrough } from "./days.js";
import { canonical } from "./json.js";
import { checkProtectionChange, currenciesOfProtection, isBarredAt, isThePlayersOwn } from "./protection.js";
import { isOwnTable } from "./solo.js";

// A key is checked when its request arrives, so the request's event can be logged after the key has ended.
const KEY_GRACE_MS = 300_000;
const LEAST_STEP_MS = 1000;
const MAX_HELD = 1000;
const KEY_ROLES = ["auditor", "integrator", "admin"];
const ONLY_COMMAND_LINE = new Set(["operator_created", "signing_key_rotated", "master_secret_rotated"]);
const MAY_BE_COMMAND_LINE = new Set([...ONLY_COMMAND_LINE, "key_issued", "key_revoked", "table_paused"]);

// The values that one setting has had.
class Timeline {
  times = [];

  constructor(first) {
    this.values = [first];
  }

  change(at, value) {
    this.times.push(at);
    this.values.push(value);
  }

  // Every value that it had in this millisecond. Nothing orders two streams' events within one.
  around(at) {
    return this.values.slice(this.#countBefore(at), this.#countBefore(at + 1) + 1);
  }

  #countBefore(at) {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.times[middle] < at) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function roleFor({ type, data }) {
  if (type === "protection_changed" && !data.before.suspended === !data.after.suspended && !data.approval) return "integrator";
  return type === "money_deposited" || type === "money_withdrawn" ? "integrator" : "admin";
}

function followsAGame({ type, data }, stream) {
  if (type === "table_registered" || type === "table_reconfigured") return isOwnTable(data.table);
  return ["rules_changed", "limits_changed", "table_closed"].includes(type) && isOwnTable(stream);
}

export class House {
  isSandbox = false;
  suspended = new Timeline(false);
  protections = new Map();
  // A change leaves the past alone, so the latest offsets are right for every time.
  offsets = [];
  #own = null;
  // The time of the last event read. Only what was so before that time is known for certain.
  #until = 0;
  #found = [];
  #doubts = [];
  #keys = new Map();
  #rotations = [];
  // By currency: its caps on adjustments. Infinity stands for none.
  #caps = new Map();
  // When a table first had each of its settings.
  #offers = new Map();
  // When each thing that exists only once was made, by names such as "currency uBTC".
  #made = new Map();

  constructor(report) {
    this.report = report;
  }

  // Takes the house stream's events from the first, with none left out.
  check(event, place) {
    const { report } = this;
    const { type, data, at } = event;
    [this.#own, this.#until] = [place.stream, at];
    const isFirst = event.seq === 1;
    report.check((type === "operator_created") === isFirst, "misplaced_event", "operator_created must be the first event, and come once.");
    this.checkAuthority(event, place);
    switch (type) {
      case "operator_created":
        this.isSandbox = Boolean(data.sandbox);
        return report.same(data.operator, place.stream.split("/")[1], "wrong_setting", "The operator");
      case "key_issued":
        report.check(KEY_ROLES.includes(data.role), "malformed_event", "Cannot verify a key of an unknown role.");
        report.same(data.key_id, data.key_hash.slice(0, 16), "wrong_setting", "The key's id");
        if (!this.#keys.has(data.key_id)) this.#keys.set(data.key_id, { role: data.role, issuedAt: at, endsAt: Infinity });
        return this.#make(`key ${data.key_id}`, at);
      case "key_named":
        return this.require(`key ${data.key_id}`, place);
      case "key_revoked":
        return this.#revoke(data, at);
      case "currency_added":
        report.check(!ISO_CURRENCIES.has(data.currency.toUpperCase()), "wrong_setting", `${data.currency} is an ISO 4217 currency.`);
        return this.#make(`currency ${data.currency}`, at);
      case "thresholds_set":
        return this.#setCap(data, place);
      case "adjustment_requested":
      case "cap_requested":
        return this.checkCurrencies([data.currency], place);
      case "protection_changed":
        return this.#protect(data, place);
      case "time_zone_set":
        return this.#setOffsets(data.offsets, at);
      case "signing_key_rotated":
        return this.#rotate(data);
      case "log_resumed":
        // A restore can bring back older secrets.
        this.#rotations = [];
        return;
      case "clock_stepped":
        return report.check(Math.abs(data.read_at - data.expected_at) >= LEAST_STEP_MS, "wrong_setting", "The clock's step is less than a second.");
      case "play_suspended":
        return this.suspended.change(at, true);
      case "play_resumed":
        if (!this.suspended.times.length) return report.find("wrong_setting", "Play is resumed, but was never suspended.");
        return this.suspended.change(at, false);
      case "wallet_configured":
        if (!data.send_losses) this.#note("setting to leave losses unsent", at);
        return this.#note("wallet", at);
      case "webhook_added":
        return this.#make(`webhook ${data.webhook}`, at);
      case "webhook_removed":
        return this.require(`webhook ${data.webhook}`, place);
      case "table_registered":
        if (isOwnTable(data.table) && data.by !== "game") this.#note(`shared table ${data.table}`, at);
        return this.#make(`table ${data.table}`, at);
      case "table_reconfigured":
        if (data.by !== "game") this.noteOffer(data.table, data.after, at);
        return this.require(`table ${data.table}`, place);
    }
  }

  noteOffer(table, settings, at) {
    const offer = canonical([table, settings]);
    this.#offers.set(offer, Math.min(this.#offers.get(offer) ?? at, at));
  }

  // An own table takes its game's settings a moment after it reads them, so earlier ones pass too.
  requireOffer(game, settings, place) {
    if (this.#offers.get(canonical([game, settings])) <= place.at) return;
    this.accuse(place, "wrong_setting", `The game ${game} has not had these rules and limits at this time.`);
  }

  #note(name, at) {
    if (!this.#made.has(name)) this.#made.set(name, at);
  }

  #make(name, at) {
    this.report.check(!this.#made.has(name), "wrong_setting", `The ${name} exists already.`);
    this.#note(name, at);
  }

  #revoke({ key_id, expires_at }, at) {
    const key = this.#keys.get(key_id);
    if (!key) return this.report.find("wrong_setting", `The operator has no key ${key_id}.`);
    // Two requests that end one key can race, and the later end can then be logged last.
    if (expires_at > key.endsAt && at > key.revokedAt + KEY_GRACE_MS) {
      return this.report.find("wrong_setting", `The end of key ${key_id} is put off.`);
    }
    key.revokedAt ??= at;
    key.endsAt = Math.max(expires_at, at);
  }

  // An interrupted rotation is logged again. Lost secrets give a new key with no event, so keys need not chain.
  #rotate({ before, after }) {
    const last = this.#rotations.at(-1);
    if (last?.before === before && last.after === after) return;
    const isUsed = this.#rotations.some((each) => each.before === before || each.before === after || each.after === after);
    this.report.check(before !== after && !isUsed, "wrong_setting", "A signing key is replaced twice, or its successor is not new.");
    this.#rotations.push({ before, after });
  }

  #protect(data, place) {
    const { protections } = this;
    if (!protections.has(data.player_id)) protections.set(data.player_id, new Timeline({}));
    const timeline = protections.get(data.player_id);
    checkProtectionChange(data, timeline.values.at(-1), place.at, this.report);
    this.checkCurrencies(currenciesOfProtection(data.after), place);
    timeline.change(place.at, data.after);
  }

  #setCap({ currency, adjustment_cap: cap = Infinity, approval }, place) {
    if (!this.#caps.has(currency)) this.#caps.set(currency, new Timeline(Infinity));
    const caps = this.#caps.get(currency);
    this.checkCurrencies([currency], place);
    this.report.check(approval || cap <= caps.values.at(-1), "wrong_authority", `One admin raises or removes the cap on adjustments in ${currency}.`);
    caps.change(place.at, cap);
  }

  #setOffsets(offsets, at) {
    const isInOrder = offsets.every(([from], i) => !i || offsets[i - 1][0] < from);
    const keepsThePast = canonical(offsetsThrough(offsets, at)) === canonical(offsetsThrough(this.offsets, at));
    if (isInOrder && keepsThePast && offsets.at(-1)?.[0] > at) this.offsets = offsets;
    else this.report.find("wrong_setting", "The offsets are out of order, change the past, or have no future.");
  }

  // Reports what is wrong unless a later house event explains it. Without the house stream, does nothing.
  accuse({ stream, seq, at }, code, message, atStake = null) {
    if (stream === this.#own) this.report.find(code, message, seq, { stream, atStake });
    else if (at < this.#until) this.findAtEnd({ stream, seq }, code, message, atStake);
    else if (this.#own && this.#doubts.length < MAX_HELD) this.#doubts.push({ code, message, seq, stream, atStake });
  }

  // For a finding that rests on two streams: only at the end is it known whether the house signed both.
  findAtEnd({ stream, seq }, code, message, atStake) {
    if (this.#found.length < MAX_HELD) this.#found.push({ code, message, seq, stream, atStake });
  }

  require(name, place, code = "wrong_setting") {
    if (!(this.#made.get(name) <= place.at)) this.accuse(place, code, `The operator has no ${name} at this time.`);
  }

  checkCurrencies(currencies, place) {
    for (const currency of currencies) if (!ISO_CURRENCIES.has(currency)) this.require(`currency ${currency}`, place);
  }

  checkAuthority(event, place) {
    const { type, at, data: { by } } = event;
    if (by === undefined || (by === "command-line" && MAY_BE_COMMAND_LINE.has(type))) return;
    if (by === "game" && followsAGame(event, place.stream)) return;
    if (by === "player" && type === "protection_changed" && isThePlayersOwn(event.data)) return;
    const key = this.#keys.get(by);
    let flaw;
    if (ONLY_COMMAND_LINE.has(type)) flaw = "is not the command line";
    else if (!key || key.issuedAt > at) flaw = "is no key of the operator at this time";
    else if (key.role !== "admin" && key.role !== roleFor(event)) flaw = `has only the role ${key.role}`;
    else if (at > key.endsAt + KEY_GRACE_MS) flaw = "had ended";
    if (flaw) this.accuse(place, "wrong_authority", `The ${type} is by ${by.slice(0, 64)}, which ${flaw}.`);
  }

  checkAdmitted(playerId, place, money) {
    if (!this.protections.get(playerId)?.around(place.at).every((each) => isBarredAt(each, place.at))) return;
    this.accuse(place, "protection_ignored", `Money is taken from ${playerId}, who is excluded or suspended.`, money);
  }

  // `sum` is what a bet's adjustments come to with one that no second admin has approved.
  checkCap(currency, sum, place, money) {
    if (!this.#caps.get(currency)?.around(place.at).every((cap) => sum > cap)) return;
    this.accuse(place, "wrong_adjustment", `A bet's adjustments come to ${sum}, past the cap, with no approval.`, money);
  }

  checkPlaying(type, place, money = null) {
    if (!this.suspended.around(place.at).every(Boolean)) return;
    this.accuse(place, "protection_ignored", `A ${type} comes while all play is suspended.`, money);
  }

  // Judges the events that are later than the house stream's last. A manifest shows that it has no more.
  finish(isListed) {
    const doubts = this.#doubts.filter((each) => !isListed(each));
    const found = [...this.#found, ...this.#doubts.filter(isListed)];
    for (const { code, message, seq, ...where } of found) this.report.find(code, message, seq, where);
    if (doubts.length) {
      const message = `${doubts.length} event(s) need a later export of this stream, or else: ${doubts[0].message}`;
      const atStake = totalByCurrency(doubts.flatMap((each) => Object.entries(each.atStake ?? {})));
      this.report.skip("streams_not_supplied", message, { routine: false, atStake, stream: this.#own });
    }
  }
}
