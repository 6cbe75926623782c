// Checks the anchors stream, and notes its heads and the times at which a quorum had cosigned them.

import { sameBytes } from "./bytes.js";
import { parseCheckpoint, parseOrigin } from "./notes.js";
import { Finding, need } from "./report.js";
import { Quorum, cosignedAt } from "./witnesses.js";

const MAX_COSIGNED_LAG = 4096;

function quotedCheckpoint(noteText) {
  try {
    return parseCheckpoint(noteText);
  } catch {
    throw new Finding("wrong_anchor", "The cosigned checkpoint cannot be read.");
  }
}

export class Anchors {
  // By size, for the latest sizes.
  #roots = new Map();
  #sizes = new Map();
  #heads = [];

  // `start` events come before the first that is given. A slice does not show the epoch that it starts in.
  constructor(operator, start, epoch) {
    const { report, witnessing } = operator;
    Object.assign(this, { operator, report, witnessing, start, epoch: start ? epoch : 1, quorum: new Quorum(witnessing.witnesses.quorum) });
  }

  noteRoot(size, root) {
    this.#roots.set(size, root).delete(size - MAX_COSIGNED_LAG - 1);
  }

  async apply({ type, data, seq, at }) {
    const { period } = this.operator.manifests;
    this.witnessing.since ??= this.start && period ? Math.min(at, period.from) : at;
    if (type === "anchors_cosigned") await this.#cosign(quotedCheckpoint(data.checkpoint), seq - 1);
    else if (type === "streams_anchored") this.#anchor(data.streams, { seq, at, epoch: this.epoch });
    else [this.epoch, this.#sizes] = [data.epoch, new Map()];
  }

  #anchor(streams, anchor) {
    const { report } = this;
    report.checked.anchors++;
    for (const [name, { size, root }] of Object.entries(streams)) {
      const isStream = name !== "anchors" && parseOrigin(`${this.operator.owner}/1/${name}`);
      if (!report.check(isStream, "wrong_anchor", `${name.slice(0, 80)} is no stream that can be anchored.`)) continue;
      const before = this.#sizes.get(name) ?? 0;
      report.check(size > before, "wrong_anchor", `${name} is anchored at ${size} events, after ${before}.`);
      this.#sizes.set(name, size);
      this.#heads.push({ name, size, root, ...anchor, cosignedAt: null });
    }
  }

  async #cosign({ note, origin, size, root }, held) {
    const isOwn = origin.owner === this.operator.owner && origin.stream === "anchors" && origin.epoch <= this.epoch;
    need(isOwn, "wrong_anchor", `The cosigned checkpoint is of ${origin.name}.`);
    need(size <= held && held - size < MAX_COSIGNED_LAG, "wrong_anchor", `The cosigned size of ${size} is not a recent one of this stream.`);
    // After a line that could not be read, a root may be unknown.
    if (!this.#roots.has(size)) return;
    need(sameBytes(root, this.#roots.get(size)), "wrong_anchor", `The cosigned root is not that of this stream's first ${size} events.`);
    for (const witness of this.witnessing.witnesses.keys) {
      const at = await cosignedAt(note, witness);
      if (at === null) continue;
      this.report.checked.cosignatures++;
      this.quorum.add(witness, size, at);
    }
  }

  finish() {
    const { reached } = this.quorum;
    let next = 0;
    for (const head of this.#heads) {
      while (reached[next]?.size < head.seq) next++;
      this.witnessing.addHead({ ...head, cosignedAt: reached[next]?.at ?? null });
    }
    this.witnessing.firstQuorumAt ??= reached[0]?.at ?? null;
  }
}
