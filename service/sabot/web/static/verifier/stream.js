// Verifies an export of one stream, whole or a slice, a line at a time.

import { Accounts } from "./accounts.js";
import { fromBase64, sameBytes } from "./bytes.js";
import { readJson } from "./json.js";
import { openCheckpoint } from "./notes.js";
import { need } from "./report.js";
import { Rounds } from "./rounds.js";
import { SLICE_HEADER, WHOLE_HEADER, checkEvent, readQuotedEvent } from "./shapes.js";
import { Tree, isConsistent, isIncluded, peakCount } from "./tree.js";

const CANNOT_REPLAY = new Set(["table_opened", "rules_changed", "shoe_shuffled"]);

export class Stream {
  tree = new Tree();
  at = 0;
  epoch = 1;
  surplus = 0;

  constructor(report) {
    this.report = report;
    this.accounts = new Accounts(report);
  }

  async open(header, keys) {
    const { report } = this;
    const sliced = "first_seq" in header;
    report.kind = sliced ? "slice" : "export";
    (sliced ? SLICE_HEADER : WHOLE_HEADER)(header, "header");
    this.end = this.checkpoint = await openCheckpoint(header.checkpoint, keys, report);
    const { stream } = this.checkpoint;
    // A slice of the first shoe lacks only the opening, which its header gives.
    if (stream.startsWith("table/")) this.table = new Rounds(stream, header.first_seq > 2 ? "slice" : "whole", report);
    if (sliced) await this.#openSlice(header);
    this.seq = this.tree.size;
  }

  async #openSlice({ first_seq, last_seq, before, last_root, after, opening }) {
    const { report, checkpoint } = this;
    need(this.table && first_seq <= last_seq, "malformed_event", "The slice is not a run of a table's events.");
    need(before.length === peakCount(first_seq - 1), "root_mismatch", "The slice's earlier roots do not fit its start.");
    this.tree = new Tree(first_seq - 1, before.map(fromBase64));
    this.end = { size: last_seq, root: fromBase64(last_root) };
    this.range = `${first_seq} to ${last_seq}`;
    const consistent = await isConsistent(this.end, after.map(fromBase64), checkpoint);
    report.check(consistent, "root_mismatch", "The slice does not lead to the checkpoint that was signed.");
    const included = await isIncluded(opening.line, 0, opening.proof.map(fromBase64), checkpoint);
    report.check(included, "root_mismatch", "The table's opening is not in the log that was signed.");
    const event = readQuotedEvent(opening.line, checkpoint.stream);
    if (first_seq > 1) await this.table.apply(event);
  }

  async read(text) {
    const { report } = this;
    if (this.tree.size >= this.end.size) {
      this.surplus++;
      return;
    }
    report.seq = ++this.seq;
    let event;
    try {
      const { value, line } = readJson(text);
      event = value;
      this.tree.append(line);
      checkEvent(event, this.checkpoint.stream);
    } catch (error) {
      report.caught(error);
      if (event === undefined) this.tree.append(text);
      if (this.table && CANNOT_REPLAY.has(event?.type)) this.#stopReplay();
      return;
    }
    report.same(event.seq, this.seq, "wrong_sequence", "The event's seq");
    report.check(event.at >= this.at, "time_runs_backwards", "The event is dated before the one it follows.");
    [this.seq, this.at] = [event.seq, event.at];
    report.checked.events++;
    try {
      this.accounts.apply(event);
      if (event.type === "log_resumed") this.#resume(event.data);
      else await this.table?.apply(event);
    } catch (error) {
      report.caught(error);
    }
  }

  #stopReplay() {
    this.table.late.finish();
    this.table = null;
    this.report.skip("stopped_early", `The play from event ${this.seq} on, whose rules cannot be read.`);
  }

  #resume({ epoch, cause, checkpoint, events_lost }) {
    const { report } = this;
    const rises = epoch > this.epoch && epoch <= this.checkpoint.epoch;
    report.check(rises, "misplaced_event", `The log cannot resume in epoch ${epoch} here.`);
    const signedBefore = Number(checkpoint?.split("\n")[1] ?? 0);
    const whole = !events_lost && signedBefore < this.seq;
    report.check(whole, "events_lost", `Epoch ${epoch} begins without events that had been signed.`);
    report.skip(
      "log_resumed",
      `Whether events were lost before epoch ${epoch}, or the log extends a checkpoint from before it. The cause given: ${cause}`,
    );
    this.epoch = epoch;
  }

  async finish() {
    const { report, tree, end, table, checkpoint, accounts } = this;
    report.seq = null;
    if (tree.size < end.size) report.find("cut_short", `The file ends after event ${tree.size} of ${end.size}.`);
    else report.check(sameBytes(await tree.root(), end.root), "root_mismatch", "The events are not those that were signed.");
    report.check(!this.surplus, "unsigned_events", `The file goes on for ${this.surplus} more line(s) than were signed.`);
    table?.finish(this.at);
    report.judgeDebts(this.at);
    if (table?.view === "slice") {
      report.skip(
        "outside_slices",
        `Everything outside events ${this.range}, the seating, whether the first shoe's rules were those that the ` +
          `table had announced, and the cards and payouts in ${table.passedOver} events here that belong to earlier shoes.`,
      );
    } else if (end.size < checkpoint.size) report.skip("outside_slices", `Everything outside events ${this.range}.`);
    if (accounts.unlinked) {
      report.skip("streams_not_supplied", `Balances that follow from an entry outside this file: ${accounts.unlinked}.`);
    }
    if (checkpoint.stream === "cashier") {
      report.skip("transfer_pending", "Whether each debit of a remote wallet ends in one credit or rollback.");
    }
    report.skip(
      "streams_not_supplied",
      checkpoint.stream.startsWith("table/")
        ? "The operator's other streams: deposits, player protection, and whether another table used the same shoe."
        : "The operator's other streams. This one holds no cards or payouts.",
    );
  }
}
