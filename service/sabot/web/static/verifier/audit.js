// One audit of any number of documents: `announce` them all, then `run`.

import { fromBase64 } from "./bytes.js";
import { checkCoup } from "./coup.js";
import { stateCoverage } from "./manifests.js";
import { checkSignature } from "./notes.js";
import { Operator } from "./operator.js";
import { Finding, Report, Unusable } from "./report.js";
import { COUP_PROOF, readQuotedEvent } from "./shapes.js";
import { isIncluded } from "./tree.js";

const STREAM_RANK = { anchors: -1, house: 0, cashier: 1 };
// Anyone can cause these by editing a proof.
const OF_A_DAMAGED_PROOF = new Set(["wrong_signer", "bad_signature", "root_mismatch", "cut_short", "malformed_event"]);

const firstSeqOf = ({ header }) => (header ? (header.first_seq ?? 1) : 0);
const inReadingOrder = (a, b) =>
  (STREAM_RANK[a.origin.stream] ?? 2) - (STREAM_RANK[b.origin.stream] ?? 2) ||
  (a.origin.stream < b.origin.stream ? -1 : Number(a.origin.stream > b.origin.stream)) ||
  firstSeqOf(a) - firstSeqOf(b) ||
  b.origin.epoch - a.origin.epoch;

// Holds every other document to the lines that a proof proves. Whatever is wrong is reported when the proof is read.
async function claimProvenLines(log, claims, report) {
  try {
    COUP_PROOF(log.proof, "proof");
    for (const { line, proof } of log.proof.events) {
      const { seq, at } = readQuotedEvent(line, log.origin.stream);
      if (!(await isIncluded(line, seq - 1, proof.map(fromBase64), log))) continue;
      claims.addLine(seq, line, log);
      report.cover(at);
      log.firstAt ??= at;
    }
  } catch (error) {
    if (!(error instanceof Finding)) throw error;
  }
}

export class Audit {
  report = new Report();
  #operators = new Map();

  constructor(keys, witnesses) {
    Object.assign(this, { keys, witnesses });
  }

  async announce(given) {
    const { report } = this;
    const { kind, origin, size, root, header } = given;
    report.origin = origin.name;
    // A proof's signature is reported when the proof is read.
    given.signer = await checkSignature(given, this.keys, kind === "coup" ? new Report() : report);
    report.attribute(() => false);
    if (given.signer) report.signers.add(given.signer);
    else if (kind !== "export" && kind !== "coup") return;
    if (!this.#operators.has(origin.owner)) this.#operators.set(origin.owner, new Operator(origin.owner, report, this.witnesses));
    const operator = this.#operators.get(origin.owner);
    const { claims } = operator.stream(origin.stream);
    if (kind === "kept") {
      operator.kept.push(given);
      return claims.addRoot(size, root, given);
    }
    if (kind === "receipt") {
      operator.receipts.push(given);
      return given.events.forEach(({ seq }, i) => claims.addLine(seq, given.lines[i], given));
    }
    operator.epoch = Math.max(operator.epoch, origin.epoch);
    if (kind === "manifest") return operator.manifests.add(given);
    operator.logs.push(given);
    claims.watch(size);
    if (header?.first_seq) {
      claims.watch(header.first_seq - 1);
      claims.watch(header.last_seq);
      claims.lines.set(1, claims.lines.get(1) ?? []);
    } else if (kind === "coup" && given.signer) {
      claims.addRoot(size, root, given);
      await claimProvenLines(given, claims, report);
    }
  }

  // `readExport(log, stream)` gives an export's lines to its stream.
  async #readOperator(operator, readExport) {
    const { report } = this;
    let reading = null;
    const ofProofs = [];
    for (const log of operator.logs.sort(inReadingOrder)) {
      // Finish one stream before the next, to free the memory of its rounds.
      if (reading && reading.name !== log.origin.stream) reading = reading.finish();
      const stream = operator.about(log.origin.stream);
      report.streams.push({ origin: log.origin.name, size: log.size });
      if (log.kind === "coup") ofProofs.push({ stream, size: log.size, gaps: await this.#readProof(log) });
      else await readExport(log, (reading = stream));
    }
    reading?.finish();
    // No anchor can be tied to a proof, so only an export of the table can show it as witnessed.
    for (const { origin, firstAt } of operator.logs) {
      if (firstAt && !operator.stream(origin.stream).isSupplied) operator.witnessing.see(origin.stream, firstAt);
    }
    // An export that reaches a proof's checkpoint shows all that the proof leaves out.
    const shown = new Set(ofProofs.flatMap(({ stream, size, gaps }) => (stream.isSound && stream.unbrokenTo >= size ? gaps : [])));
    report.unchecked = report.unchecked.filter((gap) => !shown.has(gap));
    await operator.finish();
  }

  // Resolves to what a sound proof leaves unchecked and is not routine.
  async #readProof({ proof }) {
    const { report } = this;
    const [findings, debts, gaps] = [report.findings.length, report.debts.length, report.unchecked.length];
    await checkCoup(proof, this.keys, report);
    // A proof does not show where its stream ends, so nothing in it can be overdue.
    for (const { gap, message, atStake } of report.debts.splice(debts)) report.skip(gap, message, { atStake });
    const found = report.findings.slice(findings);
    const isSound = !found.some(({ code }) => OF_A_DAMAGED_PROOF.has(code));
    for (const finding of found) finding.attributable = isSound;
    return isSound ? report.unchecked.slice(gaps).filter(({ routine }) => !routine) : [];
  }

  async run(readExport) {
    const { report } = this;
    const operators = [...this.#operators.values()];
    for (const operator of operators) await this.#readOperator(operator, readExport);
    // A stream is due if it was given, or a manifest of its operator claims to list all that there is.
    const isDue = (operator, name) => operator.stream(name).isSupplied || operator.manifests.all.some(({ isPeriod }) => !isPeriod);
    const kept = operators.flatMap((operator) => operator.kept.map(({ origin }) => isDue(operator, origin.stream)));
    if (kept.length && !kept.includes(true) && !report.findings.length && !report.checked.keptCheckpoints) {
      throw new Unusable("None of the kept checkpoints is of a stream that was given, so they prove nothing.");
    }
    stateCoverage(operators, report);
    if (this.witnesses.keys.length) {
      const times = operators.filter(({ logs }) => logs.length).map(({ witnessing }) => witnessing.finish(report.to ?? 0));
      if (times.length && !times.includes(null)) report.witnessedUntil = Math.min(...times);
    }
    report.operator = [...new Set(report.streams.map(({ origin }) => origin.split("/")[1]))].sort().join(", ") || null;
    report.balances = operators.flatMap(({ books }) => books.balances);
    report.exponents = new Map(operators.flatMap(({ exponents }) => [...exponents]));
    return report;
  }
}
