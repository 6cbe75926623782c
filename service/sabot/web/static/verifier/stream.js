// Replays one stream across all its exports and slices, a line at a time.

import { fromBase64, sameBytes } from "./bytes.js";
import { Claims } from "./claims.js";
import { readJson } from "./json.js";
import { Finding } from "./report.js";
import { Rounds } from "./rounds.js";
import { checkEvent, readQuotedEvent } from "./shapes.js";
import { CutShort } from "./sources.js";
import { Tree, isConsistent, isIncluded, peakCount } from "./tree.js";

const CANNOT_REPLAY = new Set(["table_opened", "rules_changed", "shoe_shuffled"]);

export class Stream {
  claims = new Claims();
  isSupplied = false;
  isUnbroken = true;
  replayedTo = 0;
  // The largest checkpoint among the stream's exports and proofs.
  signedSize = 0;
  at = 0;
  epoch = 1;
  // Each `log_resumed` that was read: its `seq` and `epoch`, and whether it `isLoss`.
  breaks = [];

  constructor(operator, name, report) {
    Object.assign(this, { operator, name, report });
  }

  get origin() {
    return `${this.operator.owner}/${this.operator.epoch}/${this.name}`;
  }

  // Exports must come in the order of their first events. Where they overlap, only the tree is checked.
  // Resolves to whether the file is what its checkpoint says. Only then do its roots and lines count as claims.
  async read(log, batches) {
    const { report } = this;
    const found = { roots: [], lines: [] };
    try {
      const { tree, end, opening, isTied } = await this.#open(log);
      if (!this.isSupplied || tree.size > this.replayedTo) await this.#start(tree.size, opening);
      const isIntact = (await this.#readLines(batches, tree, end, found, log.origin.epoch)) && isTied;
      if (isIntact && log.signer) this.claims.addFound(found, log);
      return isIntact;
    } catch (error) {
      report.seq = null;
      if (error instanceof CutShort) report.find("cut_short", error.message);
      else report.caught(error);
      return false;
    }
  }

  async #open(log) {
    const { report } = this;
    if (!("first_seq" in log.header)) return { tree: new Tree(), end: log, isTied: true };
    const { first_seq, last_seq, before, last_root, after, opening } = log.header;
    if (!this.name.startsWith("table/") || first_seq > last_seq) {
      throw new Finding("malformed_event", "The slice is not a run of a table's events.");
    }
    if (before.length !== peakCount(first_seq - 1)) throw new Finding("root_mismatch", "The slice's earlier roots do not fit its start.");
    const end = { size: last_seq, root: fromBase64(last_root) };
    const consistent = await isConsistent(end, after.map(fromBase64), log);
    report.check(consistent, "root_mismatch", "The slice does not lead to the checkpoint that was signed.");
    const included = await isIncluded(opening.line, 0, opening.proof.map(fromBase64), log);
    report.check(included, "root_mismatch", "The table's opening is not in the log that was signed.");
    const tree = new Tree(first_seq - 1, before.map(fromBase64));
    return { tree, end, opening: readQuotedEvent(opening.line, this.name), isTied: consistent && included };
  }

  async #start(after, opening) {
    const { report } = this;
    if (this.isSupplied) {
      this.#finishRun();
      report.skip("outside_slices", `The slices do not join: events ${this.replayedTo + 1} to ${after} are in none of them.`);
    }
    // A slice of the first shoe lacks only the opening, which its header gives.
    [this.isSupplied, this.isUnbroken] = [true, this.isUnbroken && after <= 1];
    this.replayedTo = this.seq = this.runStart = after;
    if (this.name.startsWith("table/")) this.table = new Rounds(this.name, after > 1 ? "slice" : "whole", report);
    if (after) await this.table.apply(opening);
    if (after === 1) await this.operator.see(this.name, opening);
  }

  async #readLines(batches, tree, end, found, epoch) {
    const { report, claims } = this;
    found.roots.push([tree.size, await tree.root()]);
    for await (const texts of batches) {
      for (const text of texts) {
        if (report.full) return false;
        report.seq = tree.size + 1;
        if (tree.size === end.size) {
          report.find("unsigned_events", `The file goes on past signed event ${end.size}.`);
          return false;
        }
        const { event, line } = this.#parse(text, tree.size >= this.replayedTo);
        tree.append(line);
        if (claims.lines.has(tree.size)) found.lines.push([tree.size, line]);
        if (claims.roots.has(tree.size)) found.roots.push([tree.size, await tree.root()]);
        if (tree.size <= this.replayedTo) continue;
        this.replayedTo = tree.size;
        if (event) await this.#judge(event, epoch);
        else this.seq++;
      }
      // Wait for the pending hashes, so that their number stays bounded.
      await Promise.all(tree.peaks);
    }
    report.seq = null;
    if (tree.size < end.size) throw new CutShort(`It is cut short or lacks lines: it reaches event ${tree.size} of ${end.size}. Fetch it again.`);
    return report.check(sameBytes(await tree.root(), end.root), "root_mismatch", "The events are not those that the house signed.");
  }

  #parse(text, isNew) {
    let [event, line] = [null, text];
    try {
      ({ value: event, line } = readJson(text));
      checkEvent(event, this.name);
      return { event, line };
    } catch (error) {
      this.report.caught(error);
      if (isNew && this.table && CANNOT_REPLAY.has(event?.type)) this.#stopReplay();
      return { line };
    }
  }

  async #judge(event, signedEpoch) {
    const { report } = this;
    report.same(event.seq, this.seq + 1, "wrong_sequence", "The event's seq");
    report.check(event.at >= this.at, "time_runs_backwards", "The event is dated before the one it follows.");
    [this.seq, this.at] = [event.seq, event.at];
    report.cover(event.at);
    report.checked.events++;
    try {
      await this.operator.see(this.name, event);
      if (event.type === "log_resumed") this.#resume(event.data, signedEpoch);
      else await this.table?.apply(event);
    } catch (error) {
      report.caught(error);
    }
  }

  #stopReplay() {
    this.table.late.finish();
    this.table = null;
    this.report.skip("stopped_early", `The play from event ${this.seq + 1} on, whose rules cannot be read.`);
  }

  #resume({ epoch, cause, checkpoint, events_lost }, signedEpoch) {
    const { report } = this;
    report.check(epoch > this.epoch, "misplaced_event", `The log resumes in epoch ${epoch}, after ${this.epoch}.`);
    report.check(epoch <= signedEpoch, "wrong_epoch", `The log resumes in epoch ${epoch}, but is signed in ${signedEpoch}.`);
    const isLoss = Boolean(events_lost) || Number(checkpoint?.split("\n")[1] ?? 0) >= this.seq;
    report.check(!isLoss, "events_lost", `Epoch ${epoch} begins without events that had been signed.`);
    report.skip("log_resumed", `Whether events were lost before epoch ${epoch}. The cause given: ${cause}`, { routine: !isLoss });
    this.breaks.push({ seq: this.seq, epoch, isLoss });
    this.epoch = epoch;
  }

  #finishRun() {
    const { report, table } = this;
    report.seq = null;
    table?.finish(this.at);
    const range = `events ${this.runStart + 1} to ${this.replayedTo}`;
    if (table?.view === "slice") {
      report.skip(
        "outside_slices",
        `Everything outside ${range}, the seating, whether the first shoe's rules were those that the ` +
          `table had announced, and the cards and payouts in ${table.passedOver} events here that belong to earlier shoes.`,
      );
    }
    this.table = null;
  }

  finish() {
    this.report.origin = this.origin;
    this.#finishRun();
  }
}
