// One operator's streams, and the checks that need all of them.

import { Books } from "./books.js";
import { judgeDebtsOf } from "./debts.js";
import { checkConflicts, checkKept, checkReceiptInLog } from "./evidence.js";
import { Manifests } from "./manifests.js";
import { Stream } from "./stream.js";
import { Witnessing } from "./witnessing.js";

const OF_THE_FILE = new Set(["wrong_signer", "bad_signature", "root_mismatch", "cut_short", "unsigned_events"]);
const ACROSS_TABLES = new Set(["wrong_balance", "shoe_reused", "bet_repeated"]);

export class Operator {
  // The highest epoch that any export, proof or manifest shows.
  epoch = 1;
  streams = new Map();
  // The tables that the house stream names, and at which `seq`.
  registered = new Map();
  exponents = new Map();
  logs = [];
  kept = [];
  receipts = [];
  #losses = new Set();

  constructor(owner, report, witnesses) {
    Object.assign(this, { owner, report, books: new Books(report) });
    this.manifests = new Manifests(this);
    this.witnessing = new Witnessing(this, witnesses);
  }

  stream(name) {
    if (!this.streams.has(name)) this.streams.set(name, new Stream(this, name, this.report));
    return this.streams.get(name);
  }

  // Gives a stream, and labels the next findings and gaps with it.
  about(name) {
    const stream = this.stream(name);
    Object.assign(this.report, { origin: stream.origin, seq: null });
    return stream;
  }

  see(name, event) {
    if (event.type === "table_registered") this.registered.set(`table/${event.data.table}`, event.seq);
    else if (event.type === "currency_added") this.exponents.set(event.data.currency, event.data.exponent);
    return this.books.see(name, event);
  }

  // A restore resumes all streams in one append, so the losses that share its time are one finding.
  findLoss(message, at) {
    if (!this.#losses.has(at)) this.report.find("events_lost", message);
    this.#losses.add(at);
  }

  // Whether no damaged export can have caused a finding.
  #isSigned({ code, stream: origin }, isAcrossStreams) {
    const names = isAcrossStreams || ACROSS_TABLES.has(code) ? [...this.streams.keys()] : ["house", "cashier", origin.split("/").slice(3).join("/")];
    return !OF_THE_FILE.has(code) && names.every((name) => this.streams.get(name)?.isSound ?? true);
  }

  // Call it when this operator's exports have been read, and before those of the next.
  async finish() {
    const { report, manifests } = this;
    report.attribute((finding) => this.#isSigned(finding, false));
    manifests.check();
    this.about("cashier");
    await this.books.finish(manifests);
    judgeDebtsOf(this);
    report.attribute((finding) => this.#isSigned(finding, true));
    manifests.checkFiles(this.logs);
    report.attribute(() => false);
    for (const name of this.streams.keys()) checkConflicts(this.about(name));
    for (const kept of this.kept) checkKept(this.about(kept.origin.stream), kept);
    for (const receipt of this.receipts) checkReceiptInLog(this.about(receipt.origin.stream), receipt);
    report.attribute(() => true);
  }
}
