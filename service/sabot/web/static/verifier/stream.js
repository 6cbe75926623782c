// Replays one stream across all its exports and slices, a line at a time.

import { Anchors } from "./anchors.js";
import { fromBase64, fromHex, sameBytes } from "./bytes.js";
import { Claims } from "./claims.js";
import { readJson } from "./json.js";
import { parseCheckpoint } from "./notes.js";
import { Finding } from "./report.js";
import { Rounds } from "./rounds.js";
import { checkEvent, readQuotedEvent } from "./shapes.js";
import { CutShort } from "./sources.js";
import { Tree, isConsistent, isIncluded, peakCount } from "./tree.js";

const CANNOT_REPLAY = new Set(["table_opened", "rules_changed", "limits_changed", "shoe_shuffled"]);

function checkpointBeforeBreak(noteText) {
  try {
    return parseCheckpoint(noteText);
  } catch {
    throw new Finding("malformed_event", "The checkpoint from before the break cannot be read.");
  }
}

export class Stream {
  claims = new Claims();
  isSupplied = false;
  // Whether every export of the stream is just what the house signed.
  isSound = true;
  replayedTo = 0;
  // How far the replay got from the first event with no gap, and the largest checkpoint of any export.
  unbrokenTo = 0;
  signedSize = 0;
  // Where each run of joined files ends: its `start`, `size` and `at`, and the `debts` that the house still has there.
  endings = [];
  at = 0;
  epoch = 1;
  #replayedRoot = null;
  // The size of the last anchored head that was passed, and the epochs whose anchors have been contradicted.
  #passed = 0;
  #contradicted = new Set();

  constructor(operator, name, report) {
    Object.assign(this, { operator, name, report });
  }

  get origin() {
    return `${this.operator.owner}/${this.operator.epoch}/${this.name}`;
  }

  // Exports must come in the order of their first events. Where they overlap, only the tree is checked.
  // What the file states joins the stream's claims only if the file proves sound.
  async read(log, batches) {
    const { report } = this;
    const stated = new Claims();
    let isSound = false;
    this.signedSize = Math.max(this.signedSize, log.size);
    try {
      const { tree, end, opening, isTied } = await this.#open(log, stated);
      if (!this.isSupplied || tree.size > this.replayedTo) await this.#start(tree, opening, log, end);
      if (opening) stated.addLine(1, log.header.opening.line, log);
      // A slice of the first shoe lacks only the opening, which its header gives.
      const isUnbroken = tree.size <= Math.max(this.unbrokenTo, opening ? 1 : 0);
      this.claims.watch(this.replayedTo);
      const heads = this.operator.witnessing.headsAfter(this.name, this.#passed);
      isSound = (await this.#readLines({ log, tree, end, stated, heads }, batches)) && isTied && Boolean(log.signer);
      if (isUnbroken) this.unbrokenTo = Math.max(this.unbrokenTo, tree.size);
    } catch (error) {
      report.seq = null;
      if (error instanceof CutShort) report.find("cut_short", `${log.source.name}: ${error.message}`);
      else report.caught(error);
    }
    report.cosignedAt = null;
    this.isSound &&= isSound;
    if (!isSound) return;
    stated.addRoot(log.size, log.root, log);
    this.claims.absorb(stated);
    const last = stated.epochsWithin(Infinity).at(-1) ?? 1;
    report.check(last <= log.origin.epoch, "wrong_epoch", `The checkpoint is of epoch ${log.origin.epoch}, but its events reach epoch ${last}.`);
  }

  async #open(log, stated) {
    const { report } = this;
    if (!("first_seq" in log.header)) return { tree: new Tree(), end: log, isTied: true };
    const { first_seq, last_seq, before, last_root, after, opening, ties = [] } = log.header;
    if (first_seq > last_seq + 1) throw new Finding("malformed_event", "The slice ends before it starts.");
    if (before.length !== peakCount(first_seq - 1)) throw new Finding("root_mismatch", "The slice's earlier roots do not fit its start.");
    const end = { size: last_seq, root: fromBase64(last_root) };
    let consistent = !last_seq || (await isConsistent(end, after.map(fromBase64), log));
    for (const { size, root, proof } of ties) {
      consistent &&= await isConsistent({ size, root: fromBase64(root) }, proof.map(fromBase64), log);
      stated.addRoot(size, fromBase64(root), log);
    }
    report.check(consistent, "root_mismatch", "The slice does not lead to the checkpoint that was signed.");
    const included = !opening || (await isIncluded(opening.line, 0, opening.proof.map(fromBase64), log));
    report.check(included, "root_mismatch", "The table's opening is not in the log that was signed.");
    const tree = new Tree(first_seq - 1, before.map(fromBase64));
    return { tree, end, opening: opening && readQuotedEvent(opening.line, this.name), isTied: consistent && included };
  }

  async #start(tree, opening, log, end) {
    const { report } = this;
    const after = tree.size;
    if (this.isSupplied) {
      this.finish();
      report.skip("outside_slices", `The slices do not join: events ${this.replayedTo + 1} to ${after} are in none of them.`);
    }
    this.isSupplied = true;
    this.#replayedRoot = await tree.root();
    this.replayedTo = this.seq = this.runStart = after;
    this.#passed = after - 1;
    this.operator.witnessing.waiting.delete(this.name);
    if (this.name === "anchors") (this.anchors = new Anchors(this.operator, after, log.origin.epoch)).noteRoot(after, this.#replayedRoot);
    if (!this.name.startsWith("table/")) return;
    if (opening || !after) this.table = new Rounds(this.name, after > 1 ? "slice" : "whole", report);
    else if (end.size > after) report.skip("outside_slices", `The cards and payouts after event ${after}: the slice before it was not given.`);
    if (opening && after) await this.table.apply(opening);
    if (opening && after === 1) await this.operator.see(this.name, opening);
  }

  async #stateRoot(file) {
    const { log, tree, stated } = file;
    const root = await tree.root();
    stated.addRoot(tree.size, root, log);
    // Events of another history would break every rule if they were replayed after this one's.
    if (tree.size === this.replayedTo && this.#replayedRoot) file.isFork = !sameBytes(root, this.#replayedRoot);
  }

  // Passes the anchored heads up to the file's present size.
  async #checkHeads(file) {
    const { tree, heads, stated } = file;
    // A file of another history is reported as that, and is not replayed.
    while (!file.isFork && heads.at(-1)?.size <= tree.size) {
      const head = heads.pop();
      this.#passed = head.size;
      if (head.size < tree.size || this.operator.witnessing.pass(head, await tree.root(), this.at)) continue;
      // One contradiction in each epoch is enough: every later root differs too.
      if (this.#contradicted.has(head.epoch)) continue;
      this.#contradicted.add(head.epoch);
      stated.addRoot(head.size, fromHex(head.root), { kind: "anchor", origin: head });
      await this.#stateRoot(file);
    }
    this.report.cosignedAt = heads.at(-1)?.cosignedAt ?? null;
  }

  // Resolves to whether the file's lines are exactly those that its header gives.
  async #readLines(file, batches) {
    const { report, claims } = this;
    const { log, tree, end, stated } = file;
    let lineSeq = 0;
    await this.#stateRoot(file);
    await this.#checkHeads(file);
    for await (const texts of batches) {
      for (const text of texts) {
        if (report.full) return false;
        const seq = (report.seq = tree.size + 1);
        if (seq > end.size) return report.check(false, "unsigned_events", `The file goes on past signed event ${end.size}.`);
        const isNew = seq > this.replayedTo && !file.isFork;
        const { event, line } = this.#parse(text, isNew);
        if (isNew && event?.type === "log_resumed") await this.#checkQuotedRoot(event.data, tree);
        tree.append(line);
        lineSeq = event?.seq ?? lineSeq;
        if (event?.type === "log_resumed") stated.resumptions.set(event.data.epoch, { seq, at: event.at });
        if (claims.lines.has(seq)) stated.addLine(seq, line, log);
        if (isNew) {
          [this.replayedTo, this.#replayedRoot] = [seq, null];
          if (event) await this.#judge(event);
          else this.seq++;
          this.anchors?.noteRoot(seq, await tree.root());
        }
        if (file.heads.at(-1)?.size <= seq) await this.#checkHeads(file);
        if (!claims.roots.has(seq)) continue;
        if (event) stated.times.set(seq, event.at);
        await this.#stateRoot(file);
      }
      // Wait for the pending hashes, so that their number stays bounded.
      await Promise.all(tree.peaks);
    }
    report.seq = null;
    const root = await tree.root();
    if (!file.isFork && tree.size === this.replayedTo) this.#replayedRoot = root;
    const reach = `${log.source.name} reaches ${tree.size} of ${end.size} events`;
    if (tree.size < end.size && lineSeq < end.size) return report.check(false, "cut_short", `${reach}: it is cut short. Fetch it again.`);
    report.check(tree.size === end.size, "cut_short", `${reach}: it lacks lines.`);
    return report.check(sameBytes(root, end.root), "root_mismatch", `${log.source.name} is not what the house signed.`);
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

  async #judge(event) {
    const { report } = this;
    report.same(event.seq, this.seq + 1, "wrong_sequence", "The event's seq");
    report.check(event.at >= this.at, "time_runs_backwards", "The event is dated before the one it follows.");
    [this.seq, this.at] = [event.seq, event.at];
    report.cover(event.at);
    report.checked.events++;
    // A slice also holds events from before its period, and their anchors are not given.
    if (!this.anchors && event.at >= (this.operator.manifests.period?.from ?? 0)) this.operator.witnessing.see(this.name, event.at);
    try {
      await this.operator.see(this.name, event);
      await this.anchors?.apply(event);
      if (event.type === "log_resumed") this.#resume(event);
      else await this.table?.apply(event, this.operator.manifests.isInPeriod(event.at));
    } catch (error) {
      report.caught(error);
    }
  }

  #stopReplay() {
    this.table.late.finish();
    this.table = null;
    this.report.skip("stopped_early", `The play from event ${this.seq + 1} on, whose rules cannot be read.`);
  }

  // A checkpoint of all the events before the break must be theirs, unless a loss is declared.
  async #checkQuotedRoot({ checkpoint, events_lost }, before) {
    if (!checkpoint || events_lost) return;
    let quoted;
    try {
      quoted = parseCheckpoint(checkpoint);
    } catch {
      return; // `#resume` reports it.
    }
    const fits = quoted.size !== before.size || sameBytes(quoted.root, await before.root());
    this.report.check(fits, "history_rewritten", "The checkpoint from before the break is not that of the events before it.");
  }

  #resume({ at, data: { epoch, cause, checkpoint, events_lost } }) {
    const { report, operator } = this;
    report.check(epoch > this.epoch, "misplaced_event", `The log resumes in epoch ${epoch}, after ${this.epoch}.`);
    this.epoch = epoch;
    const { origin, size } = checkpoint ? checkpointBeforeBreak(checkpoint) : { size: 0 };
    const fits = !origin || (origin.owner === operator.owner && origin.stream === this.name && origin.epoch < epoch);
    report.check(fits, "wrong_epoch", `The checkpoint from before the break is of ${origin?.name}.`);
    const isLoss = Boolean(events_lost) || size >= this.seq;
    if (isLoss) operator.findLoss(`Epoch ${epoch} begins without events that had been signed.`, at);
    report.skip("log_resumed", `Whether events were lost before epoch ${epoch}. The cause given: ${cause}`, { routine: !isLoss });
  }

  // Ends a run of joined files.
  finish() {
    const { report, table, name, operator, replayedTo: size } = this;
    const others = report.debts.length;
    operator.about(name);
    // Where a manifest ends the stream, its debts count, whatever was signed later.
    const isListed = this.claims.roots.get(size)?.some(({ kind }) => kind === "manifest");
    table?.finish({ goesOn: size < this.signedSize && !isListed });
    this.anchors?.finish();
    this.endings.push({ start: this.runStart, size, at: this.at, debts: report.debts.splice(others) });
    if (table?.view === "slice") {
      report.skip(
        "outside_slices",
        `Everything outside events ${this.runStart + 1} to ${size}, the seating, whether the first shoe's rules were those that the ` +
          `table had announced, and the cards and payouts in ${table.passedOver} events here that belong to earlier shoes.` +
          (table.passedInPeriod ? ` ${table.passedInPeriod} of them are within the period.` : ""),
        { routine: !table.passedInPeriod },
      );
    }
    this.table = this.anchors = null;
  }
}
