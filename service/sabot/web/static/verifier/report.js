// What a verification found and what it left out, in the codes of docs/findings.md.

const MAX_FINDINGS = 1000;
const MAX_MESSAGE = 500;
const MAX_LISTED = 200;
export const DAY_MS = 86_400_000;

// The file, the key or the browser cannot be used, so there is no verdict.
export class Unusable extends Error {
  name = "Unusable";
}

// A finding that ends the checking of one event.
export class Finding extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function need(condition, code, message) {
  if (!condition) throw new Finding(code, message);
}

export const inOrder = (condition, message) => need(condition, "misplaced_event", message);

export function inUtc(ms) {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? `${ms} ms` : date.toISOString().slice(0, -5).replace("T", " ");
}

export class Report {
  // The stream that is being checked, and who signed the proof that is being checked.
  origin = null;
  signer = null;
  signers = new Set();
  streams = [];
  operator = null;
  coverage = "partial";
  // The earliest and latest `at` of the events that were read.
  from = null;
  to = null;
  witnessedUntil = null;
  // The witnesses' time for the first quorum that covers the event that is being checked.
  cosignedAt = null;
  balances = [];
  findings = [];
  unchecked = [];
  debts = [];
  // Any further members of the verdict, by name.
  extras = {};
  checked = { events: 0, shoes: 0, cards: 0, coups: 0, bets: 0, payouts: 0, balances: 0, receipts: 0, keptCheckpoints: 0, anchors: 0, cosignatures: 0 };
  voids = { count: 0, listed: [] };
  earlyEnds = { count: 0, listed: [] };
  latePayouts = { count: 0, listed: [] };
  rules = { count: 0, listed: [] };
  seq = null;

  get verdict() {
    return this.findings.length ? "fail" : "pass";
  }

  passes(strict) {
    if (this.findings.length) return false;
    return !strict || (this.coverage !== "partial" && this.unchecked.every(({ routine }) => routine));
  }

  cover(at) {
    if (this.from === null || at < this.from) this.from = at;
    if (this.to === null || at > this.to) this.to = at;
  }

  // Decides for each finding since the last call whether the house's signature covers all that they rest on.
  attribute(isSigned) {
    for (const finding of this.findings) finding.attributable ??= isSigned(finding);
  }

  get full() {
    return this.findings.length >= MAX_FINDINGS;
  }

  find(code, message, seq = this.seq, { stream = this.origin, atStake = null, attributable = null } = {}) {
    if (this.full) return;
    const short = message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE)}…` : message;
    this.findings.push({ code, message: short, seq, stream, atStake, attributable });
    if (this.full) this.skip("stopped_early", "Everything after the first 1,000 findings.");
  }

  check(condition, code, message) {
    if (!condition) this.find(code, message);
    return condition;
  }

  same(recorded, expected, code, what) {
    if (recorded !== expected) this.find(code, `${what} is ${recorded ?? "missing"}, and should be ${expected ?? "absent"}.`);
  }

  caught(error) {
    if (!(error instanceof Finding)) throw error;
    this.find(error.code, error.message);
  }

  skip(code, message, { routine = false, atStake = null, stream = this.origin } = {}) {
    if (this.unchecked.length >= MAX_FINDINGS && code === "log_resumed") return;
    this.unchecked.push({ code, message, routine, atStake, stream });
  }

  // Something that the house still owes where its stream ends. `judgeDebts` makes it a finding or a routine gap.
  owe(dueBy, fault, gap, message, { atStake = null, seq = this.seq, stream = this.origin } = {}) {
    this.debts.push({ dueBy, fault, gap, message, atStake, seq, stream });
  }

  judgeDebts(now) {
    for (const { dueBy, fault, gap, message, seq, ...where } of this.debts.splice(0)) {
      if (now > dueBy) this.find(fault, `${message} That is overdue.`, seq, where);
      else this.skip(gap, message, { routine: true, ...where });
    }
  }

  list(name, item) {
    if (this[name].count++ < MAX_LISTED) this[name].listed.push(item);
  }
}
