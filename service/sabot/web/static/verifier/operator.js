// One operator's streams, and whether they are all that its manifests, kept checkpoints and receipts say.

import { Books } from "./books.js";
import { sumOf } from "./payouts.js";
import { Stream } from "./stream.js";

const SOURCES = {
  export: "an export",
  coup: "a coup's proof",
  manifest: "the manifest",
  kept: "a kept checkpoint",
  receipt: "a receipt",
};

export class Operator {
  // The highest epoch that any document shows.
  epoch = 1;
  streams = new Map();
  // The tables that the house stream names, and at which `seq`.
  registered = new Map();
  exponents = new Map();
  // These three hold only what the house is known to have signed.
  manifests = [];
  kept = [];
  receipts = [];
  // The latest time that the house has signed anywhere.
  now = 0;
  isWhole = false;

  constructor(owner, report) {
    Object.assign(this, { owner, report, books: new Books(report) });
  }

  stream(name) {
    if (!this.streams.has(name)) this.streams.set(name, new Stream(this, name, this.report));
    return this.streams.get(name);
  }

  see(name, event) {
    if (event.at > this.now) this.now = event.at;
    if (event.type === "table_registered") this.registered.set(`table/${event.data.table}`, event.seq);
    else if (event.type === "currency_added") this.exponents.set(event.data.currency, event.data.exponent);
    return this.books.see(name, event);
  }

  // Labels the next findings and gaps with a stream.
  #about(name) {
    const stream = this.stream(name);
    Object.assign(this.report, { origin: stream.origin, seq: null });
    return stream;
  }

  async finish() {
    for (const name of this.streams.keys()) this.#checkConflicts(this.#about(name));
    this.#checkManifests();
    this.#checkKept();
    this.#checkReceipts();
    this.#about("cashier");
    await this.books.finish({ isWhole: this.isWhole });
  }

  // Whether the stream has declared that it lost what a document of an earlier epoch says of this place.
  #isDeclaredLost(stream, { origin }, place) {
    return stream.breaks.some(({ seq, epoch, isLoss }) => isLoss && origin.epoch < epoch && place >= seq);
  }

  #checkConflicts(stream) {
    const told = new Set();
    for (const { place, base, other } of stream.claims.conflicts()) {
      const [one, two] = [base.document, other.document];
      if (two.kind === "receipt" && base.isRead) continue;
      if (told.has(two) || [one, two].some((each) => this.#isDeclaredLost(stream, each, place))) continue;
      told.add(two);
      const [first, second] = [one, two].map(({ kind, source }) => `${SOURCES[kind]} (${source.name})`);
      const message = `The house signed two histories: ${first} and ${second} differ at or before event ${place}.`;
      this.report.find("history_rewritten", message, place, { attributable: true });
    }
  }

  #checkManifests() {
    const { report } = this;
    const listed = new Set();
    for (const manifest of this.manifests.toSorted((a, b) => a.at - b.at)) {
      const houseSize = manifest.streams.get("house")?.size ?? 0;
      const registered = [...this.registered].filter(([, seq]) => seq <= houseSize).map(([name]) => name);
      const names = [...new Set(["house", "cashier", ...manifest.streams.keys(), ...registered])];
      for (const name of names) listed.add(name);
      if (!names.filter((name) => !this.#isGivenWhole(manifest, name)).length) this.isWhole = true;
    }
    for (const name of new Set(["house", ...this.registered.keys()])) {
      if (listed.has(name) || this.#about(name).isSupplied) continue;
      const message = name === "house" ? "Without the house stream, nothing shows which tables the operator has." : "This table was not given.";
      report.skip("streams_not_supplied", message);
    }
  }

  #isGivenWhole(manifest, name) {
    const { report } = this;
    const [stream, listed] = [this.#about(name), manifest.streams.get(name)];
    if (name.startsWith("table/") && !this.registered.has(name) && this.stream("house").isSupplied) {
      report.find("misplaced_event", "The house stream never registered this table.");
    }
    if (!listed) return report.check(false, "stream_missing", "The operator has this stream, but its manifest leaves it out.");
    if (stream.isSupplied && stream.isUnbroken && stream.replayedTo >= listed.size) return true;
    report.find("stream_missing", `The manifest lists ${listed.size} events, but they were not all given.`, null, { attributable: false });
    return false;
  }

  #checkKept() {
    for (const kept of this.kept) {
      const stream = this.#about(kept.origin.stream);
      if (stream.claims.isReached(kept.size)) this.report.checked.keptCheckpoints++;
      else this.report.skip("streams_not_supplied", `No export reaches the kept checkpoint at event ${kept.size}.`);
    }
  }

  #checkReceipts() {
    const { report } = this;
    for (const { origin, events, lines } of this.receipts) {
      const { claims } = this.#about(origin.stream);
      const { seq, type, data } = events[1];
      const atStake = type === "bet_placed" ? { [data.currency]: Number(sumOf(data.wagers)) } : null;
      const isDenied = events.some((event, i) => claims.lines.get(event.seq).some(({ value, isRead }) => isRead && value !== lines[i]));
      if (isDenied) {
        const message = `The house signed a receipt for this ${type}, but the log has other lines in its place.`;
        report.find("receipt_not_in_log", message, seq, { atStake, attributable: true });
      } else if (events.every((event, i) => claims.hasLine(event.seq, lines[i]))) report.checked.receipts++;
      else report.skip("streams_not_supplied", `No export reaches the receipt for the ${type} at event ${seq}.`, { atStake });
    }
  }
}
