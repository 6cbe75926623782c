// Checks a case file: that the house signed each line, and that the lines agree about the money.

import { ADJUSTMENT_STEPS } from "./adjustments.js";
import { fromBase64 } from "./bytes.js";
import { checkCoup } from "./coup.js";
import { isObject } from "./json.js";
import { openCheckpoint, openNote } from "./notes.js";
import { Finding, Report, need } from "./report.js";
import { readQuotedEvent } from "./shapes.js";
import { isIncluded } from "./tree.js";
import { checkVouchings } from "./vouching.js";

const CASE_CALLED_OFF = ["round_voided", "round_abandoned"];
const CASE_KINDS = {
  table: ["round_opened", "bet_placed", "bet_cancelled", "bet_settled", ...CASE_CALLED_OFF],
  cashier: ["debit_received", "debit_aborted", "credit_queued", "transfer_closed", ...ADJUSTMENT_STEPS],
  house: ["currency_added"],
};
// Anyone can take a card or a seed out of a proof. A payout is the house's if all else holds.
const CASE_FAULTS = ["wrong_payout", "wrong_transfer", "wrong_adjustment", "receipt_not_in_log"];

// Resolves to a note's lines. If there is a key for the deployment, the key of another casino does not count.
export async function signedLines(note, keys) {
  const namesakes = keys.filter(({ name }) => name === note.split("\n")[1]?.split("/")[0]);
  const text = await openNote(note, (namesakes.length ? namesakes : keys).map((key) => key.text).join("\n"));
  return text.split("\n").slice(0, -1);
}

export async function openReceipt(note, keys) {
  const [kind, origin, ...lines] = await signedLines(note, keys);
  need(kind === "sabot/receipt/v1" && lines.length === 2, "malformed_event", "This is not a receipt.");
  return { origin, lines, events: lines.map((line) => readQuotedEvent(line, "table")) };
}

export function hasCaseShape(file) {
  const isText = (value) => typeof value === "string";
  const hasOnly = (value, ...names) => isObject(value) && Object.keys(value).every((name) => names.includes(name));
  const isList = (value, most, fits) => Array.isArray(value) && value.length <= most && value.every(fits);
  const isHash = (value) => isText(value) && fromBase64(value)?.length === 32;
  const isProven = (each) => hasOnly(each, "line", "proof") && isText(each.line) && isList(each.proof, 128, isHash);
  const isPart = (each) => isObject(each) && isText(each.checkpoint) && isText(each.redacted ?? "") && isList(each.events, 200, isProven);
  return (
    hasOnly(file, "case", "format", "coup", "extracts", "receipt", "witnessed") &&
    isList(file.witnessed ?? [], 2, isObject) &&
    isText(file.case) &&
    isText(file.receipt ?? "") &&
    (file.coup == null || isPart(file.coup)) &&
    isList(file.extracts, 3, (each) => hasOnly(each, "checkpoint", "events", "redacted") && isPart(each))
  );
}

export class CaseAudit {
  // The lines that the house signed, in order of time. It stays empty if the file is damaged.
  events = [];
  origins = [];
  #parts = new Map();

  constructor(file, keys, report, witnesses) {
    Object.assign(this, { file, keys, report, witnesses });
  }

  first(...types) {
    return this.events.find(({ type }) => types.includes(type))?.data;
  }

  async check() {
    const { report } = this;
    let isWhole = false;
    try {
      await this.read();
      this.checkMoney();
      this.checkRepeats();
      this.listGaps();
      isWhole = report.findings.every(({ code }) => CASE_FAULTS.includes(code));
    } catch (error) {
      report.caught(error);
    }
    if (!isWhole) [this.events, report.witnessedUntil] = [[], null];
    for (const finding of report.findings) finding.attributable = isWhole;
  }

  async read() {
    const { file, keys, report } = this;
    for (const part of [...file.extracts, file.coup].filter(Boolean)) await this.readPart(part);
    const count = (from, to) => new Set(this.origins.map((origin) => origin.split("/").slice(from, to).join())).size;
    const isOneLog = count(0, 3) <= 1 && count(3, 4) === this.origins.length;
    need(isOneLog, "misplaced_event", "The parts of the file are from different logs.");
    // Within one millisecond, a debit comes before the table's lines, and the cashier's other lines after them.
    const rank = ({ type }) => (type === "debit_received" ? 0 : CASE_KINDS.cashier.includes(type) ? 2 : 1);
    this.events.sort((a, b) => a.at - b.at || rank(a) - rank(b) || a.seq - b.seq);
    const bet = this.first("bet_placed");
    need(bet ?? this.first("debit_aborted"), "cut_short", "The file lacks the line of its bet.");
    for (const { type, data } of this.events) {
      const isOurs = (data.bet ?? file.case) === file.case && [undefined, bet?.round].includes(data.round);
      need(isOurs, "misplaced_event", `A ${type} line is not about this bet.`);
    }
    if (file.receipt != null) await this.checkReceipt(await openReceipt(file.receipt, keys));
    if (file.coup) await checkCoup(file.coup, keys, report);
    report.origin = this.origins[0];
    await checkVouchings(file.witnessed ?? [], this.#parts, this.witnesses, report);
  }

  async readPart(part) {
    const { keys, report } = this;
    const opened = new Report();
    const checkpoint = await openCheckpoint(part.checkpoint, keys, opened);
    const { origin, size, signer, findings } = opened;
    Object.assign(report, { origin, size, signer });
    if (findings.length) throw new Finding(findings[0].code, findings[0].message);
    this.origins.push(origin);
    const events = [];
    for (const { line, proof } of part.events) {
      const event = readQuotedEvent(line, checkpoint.stream);
      const isIn = await isIncluded(line, event.seq - 1, proof.map(fromBase64), checkpoint);
      need(isIn, "root_mismatch", `The ${event.type} line is not what the house signed.`);
      events.push({ ...event, line });
    }
    const last = events.toSorted((a, b) => a.seq - b.seq).at(-1);
    if (last && checkpoint.stream !== "house") this.#parts.set(checkpoint.stream, { ...checkpoint, last, owner: origin.split("/", 2).join("/") });
    if (part.redacted != null) {
      const [kind, about, ...lines] = await signedLines(part.redacted, keys);
      need(kind === "sabot/redacted/v1" && about === origin, "bad_signature", "A note is not for this log.");
      events.push(...lines.map((line) => readQuotedEvent(line, checkpoint.stream)));
    }
    need(new Set(events.map(({ seq }) => seq)).size === events.length, "wrong_sequence", "The file has a line twice.");
    if (part !== this.file.coup) {
      const kinds = CASE_KINDS[checkpoint.stream.split("/")[0]] ?? [];
      need(events.every(({ type }) => kinds.includes(type)), "misplaced_event", "The file has a line that no case file holds.");
      report.checked.events += events.length;
      if (part.redacted != null) {
        report.skip("lines_redacted", "Lines that hold staff's data are signed without it, and not proven to be in the log.");
      }
    }
    this.events.push(...events.map((event) => ({ ...event, origin })));
  }

  checkReceipt({ origin, lines, events }) {
    const operator = (each) => each.split("/", 2).join();
    const isOurs = operator(origin) === operator(this.origins[0]) && events[1].data.bet === this.file.case;
    need(isOurs, "misplaced_event", "The receipt is for another bet.");
    const logged = this.events.filter(({ type }) => type === "bet_placed");
    if (logged.length === 1 && logged[0].line === lines[1]) return;
    this.report.find("receipt_not_in_log", "The log does not have the bet as its receipt gives it.", null, { stream: origin });
  }

  get stake() {
    return Object.values(this.first("bet_placed").wagers).reduce((sum, each) => sum + each, 0);
  }

  checkMoney() {
    const bet = this.first("bet_placed");
    if (!bet) return;
    const rules = {
      bet_cancelled: ["wrong_payout", this.stake],
      bet_settled: ["wrong_payout", this.first(...CASE_CALLED_OFF) && this.stake],
      debit_received: ["wrong_transfer", this.stake],
      credit_queued: ["wrong_transfer", this.first("bet_cancelled")?.refund ?? this.first("bet_settled")?.payout],
    };
    const adjusted = new Map(this.events.filter(({ type }) => ADJUSTMENT_STEPS.has(type)).map(({ seq, data }) => [seq, data.amount]));
    for (const { type, data, seq, origin } of this.events.filter(({ type }) => type in rules || ADJUSTMENT_STEPS.has(type))) {
      const [code, due] = rules[type] ?? ["wrong_adjustment", adjusted.get(data.adjustment)];
      const given = data.refund ?? data.payout ?? data.amount;
      const find = (words, minor) =>
        this.report.find(code, `The ${type} line ${words}.`, seq, { stream: origin, atStake: { [bet.currency]: minor } });
      if (data.player_id !== bet.player_id || data.currency !== bet.currency) {
        find("names another player or currency than the bet", given);
      } else if (due !== undefined && due !== given) find("has the wrong amount", Math.abs(due - given));
    }
  }

  checkRepeats() {
    const followed = new Set();
    for (const { type, data, seq, origin } of this.events.filter(({ data }) => data.adjustment)) {
      const where = { stream: origin, atStake: { [data.currency]: data.amount } };
      const step = `${type} ${data.adjustment}`;
      if (followed.has(step)) this.report.find("wrong_adjustment", `Event ${data.adjustment} has a second ${type} line.`, seq, where);
      followed.add(step);
    }
  }

  listGaps() {
    const { report } = this;
    // A case file does not show the end of its streams, so nothing in it can be overdue.
    report.judgeDebts(0);
    const [bet, aborted, settled] = ["bet_placed", "debit_aborted", "bet_settled"].map((type) => this.first(type));
    const atStake = bet ? { [bet.currency]: this.stake } : { [aborted.currency]: aborted.amount };
    const isSaid = (wanted) => report.unchecked.some(({ code }) => code === wanted);
    if (bet && !(settled || this.first("bet_cancelled") || isSaid("round_unfinished"))) {
      report.skip("round_unfinished", "The file does not show the bet's end.", { atStake });
    }
    if (settled && !(this.file.coup || this.first(...CASE_CALLED_OFF))) {
      report.skip("outside_slices", "The file has no cards, so the payout was not worked out again.", { atStake });
    }
    if ((bet?.transaction || aborted?.rollback) && !this.first("transfer_closed")) {
      const owed = settled ? { [settled.currency]: settled.payout } : atStake;
      report.skip("transfer_pending", "The file does not show that the wallet was told how the bet ended.", { atStake: owed });
    }
    if (this.first("table_opened")?.sandbox_seed !== undefined && !isSaid("sandbox")) {
      report.skip("sandbox", "This is a test table, whose cards anyone can compute.");
    }
  }
}
