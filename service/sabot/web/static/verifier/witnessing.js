// Holds an operator's streams to its anchors, and works out how long their events waited for a quorum.

import { toHex } from "./bytes.js";
import { inUtc } from "./report.js";
import { MAX_UNWITNESSED_MS, ROUNDING_MS, SKEW_MS, warnOfWeakQuorum } from "./witnesses.js";

export class Witnessing {
  // When the anchors that were given begin. No earlier event could be cosigned before then.
  since = null;
  firstQuorumAt = null;
  // By stream: the time of its first event that no quorum covers.
  waiting = new Map();
  #heads = new Map();
  #until = null;
  #earliest = Infinity;
  #aheadMs = 0;
  #lapse = null;

  constructor(operator, witnesses) {
    Object.assign(this, { operator, witnesses, report: operator.report });
  }

  addHead(head) {
    if (!this.#heads.has(head.name)) this.#heads.set(head.name, []);
    this.#heads.get(head.name).push(head);
  }

  // Anchors from a file that the house did not sign must neither accuse it nor vouch for it.
  get anchored() {
    return (this.operator.streams.get("anchors")?.isSound ?? true) ? this.#heads : new Map();
  }

  // A stream's heads of more than `size` events, largest first.
  headsAfter(name, size) {
    return (this.anchored.get(name) ?? []).filter((head) => head.size > size).sort((a, b) => b.size - a.size || b.seq - a.seq);
  }

  see(name, at) {
    if (!this.waiting.has(name)) this.waiting.set(name, at);
  }

  // Returns whether the head has this root. `lastAt` is the time of the last event under it.
  pass(head, root, lastAt) {
    if (head.root !== toHex(root)) return false;
    this.report.check(lastAt <= head.at, "wrong_anchor", `Anchor ${head.seq} holds this event, but is ${lastAt - head.at} ms older.`);
    if (head.cosignedAt === null) return true;
    this.#until = Math.max(this.#until ?? 0, Math.min(head.at, head.cosignedAt + ROUNDING_MS + SKEW_MS));
    const firstAt = this.waiting.get(head.name);
    if (this.waiting.delete(head.name)) {
      this.#earliest = Math.min(this.#earliest, firstAt);
      this.#aheadMs = Math.max(this.#aheadMs, lastAt - head.cosignedAt);
      this.#wait(firstAt, head.cosignedAt);
    }
    return true;
  }

  #wait(firstAt, end) {
    const start = Math.max(firstAt, this.since ?? 0);
    if (end - start > MAX_UNWITNESSED_MS && !(this.#lapse?.start <= start)) this.#lapse = { start, end };
  }

  // Returns the time up to which a quorum has cosigned everything. `now` is the latest time that the audit covers.
  finish(now) {
    const { report, since, operator } = this;
    const leave = (message, routine = false) => report.skip("not_witnessed", message, { routine });
    const nameTheStart = () => leave(`The anchors begin at ${inUtc(since)} UTC. Earlier times are only the house's word.`, true);
    const firstWaiting = [...this.waiting.values()].reduce((a, b) => Math.min(a, b), now + 1);
    report.origin = operator.owner;
    warnOfWeakQuorum(this.witnesses, report);
    if (this.#until === null) {
      if (now < since && since <= this.firstQuorumAt + MAX_UNWITNESSED_MS) nameTheStart();
      else if (firstWaiting <= now) leave("No quorum of the given witnesses has cosigned any of this log.");
      return null;
    }
    this.#wait(firstWaiting, now);
    if (this.#lapse) {
      const first = `${inUtc(this.#lapse.start)} to ${inUtc(this.#lapse.end)} UTC`;
      leave(`Play had no quorum for over a minute, first from ${first}, so it could have been backdated or rewritten.`);
    }
    if (this.#aheadMs > MAX_UNWITNESSED_MS) leave("An event is dated over a minute after its cosignature, so a clock is wrong.");
    if (since - Math.max(Math.min(this.#earliest, now), operator.manifests.period?.from ?? 0) > MAX_UNWITNESSED_MS) nameTheStart();
    return Math.min(this.#until, firstWaiting - 1, now);
  }
}
