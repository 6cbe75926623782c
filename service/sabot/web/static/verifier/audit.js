// One audit of any number of documents. Use it in three steps: `announce` them all, `read` the exports and proofs in
// `inReadingOrder`, then `finish`.

import { checkCoup } from "./coup.js";
import { canonical } from "./json.js";
import { checkSignature } from "./notes.js";
import { Operator } from "./operator.js";
import { Report } from "./report.js";

const STREAM_RANK = { house: 0, cashier: 1 };
const firstSeqOf = ({ header }) => (header ? (header.first_seq ?? 1) : 0);
const byText = (a, b) => (a < b ? -1 : Number(a > b));

export const inReadingOrder = (documents) =>
  documents
    .filter(({ kind }) => kind === "export" || kind === "coup")
    .sort(
      (a, b) =>
        byText(a.origin.owner, b.origin.owner) ||
        (STREAM_RANK[a.origin.stream] ?? 2) - (STREAM_RANK[b.origin.stream] ?? 2) ||
        byText(a.origin.stream, b.origin.stream) ||
        firstSeqOf(a) - firstSeqOf(b) ||
        b.origin.epoch - a.origin.epoch,
    );

export class Audit {
  report = new Report();
  #operators = new Map();
  #reading = null;
  // Whether every export so far is just what the house signed.
  #isAllIntact = true;

  constructor(keys) {
    this.keys = keys;
  }

  #operatorOf({ origin }) {
    if (!this.#operators.has(origin.owner)) this.#operators.set(origin.owner, new Operator(origin.owner, this.report));
    return this.#operators.get(origin.owner);
  }

  async announce(document) {
    const { report } = this;
    const { kind, origin, size, root } = document;
    const operator = this.#operatorOf(document);
    const { claims } = operator.stream(origin.stream);
    report.origin = origin.name;
    report.kinds.add(kind);
    // A proof's signature is reported when the proof is read.
    document.signer = await checkSignature(document, this.keys, kind === "coup" ? new Report() : report);
    report.attribute(false);
    if (!document.signer) return;
    report.signers.add(document.signer);
    operator.epoch = Math.max(operator.epoch, origin.epoch);
    if (root) claims.addRoot(size, root, document);
    if (kind === "kept") operator.kept.push(document);
    else if (kind === "manifest") {
      operator.manifests.push(document);
      operator.now = Math.max(operator.now, document.at);
      for (const [name, listed] of document.streams) operator.stream(name).claims.addRoot(listed.size, listed.root, document);
    } else if (kind === "receipt") {
      operator.receipts.push(document);
      operator.now = Math.max(operator.now, document.events[1].at);
      document.events.forEach(({ seq }, i) => claims.addLine(seq, document.lines[i], document));
    } else if (document.header?.first_seq) {
      claims.watch(document.header.first_seq - 1);
      claims.watch(document.header.last_seq);
    }
  }

  async read(log, batches) {
    const { report } = this;
    const stream = this.#operatorOf(log).stream(log.origin.stream);
    if (this.#reading !== stream) this.#finishStream();
    Object.assign(report, { origin: stream.origin, seq: null });
    report.streams.push({ origin: log.origin.name, size: log.size, signer: log.signer });
    if (log.signer) stream.signedSize = Math.max(stream.signedSize, log.size);
    if (log.kind === "coup") return this.#readProof(log, stream);
    this.#reading = stream;
    const isIntact = (await stream.read(log, batches)) && Boolean(log.signer);
    stream.isDamaged ||= !isIntact;
    this.#isAllIntact &&= isIntact;
    report.attribute(this.#isAllIntact);
  }

  async #readProof(log, { claims, operator }) {
    const { report } = this;
    const events = await checkCoup(log.proof, this.keys, report);
    const proven = new Set(events.length ? log.proof.events.map(({ line }) => line) : []);
    for (const event of events) {
      report.cover(event.at);
      operator.now = Math.max(operator.now, event.at);
      if (proven.has(canonical(event))) claims.addLine(event.seq, canonical(event), log, true);
    }
    // Anyone can take a line out of a proof, so only what its lines say can be held against the house.
    report.attribute(false);
  }

  // Finishes one stream before the next, to free the memory of its rounds.
  #finishStream() {
    this.#reading?.finish();
    this.#reading = null;
    this.report.attribute(this.#isAllIntact);
  }

  async finish() {
    const { report } = this;
    const operators = [...this.#operators.values()];
    this.#finishStream();
    for (const operator of operators) await operator.finish();
    const now = (origin) => operators.find(({ owner }) => origin?.startsWith(`${owner}/`))?.now ?? 0;
    report.judgeDebts(now);
    report.attribute(this.#isAllIntact);
    report.operator = operators.map(({ owner }) => owner.split("/")[1]).sort().join(", ");
    report.coverage = this.#isAllIntact && operators.every(({ isWhole }) => isWhole) ? "whole" : "partial";
    report.balances = operators.flatMap(({ books }) => books.balances);
    report.exponents = new Map(operators.flatMap(({ exponents }) => [...exponents]));
    return report;
  }
}
