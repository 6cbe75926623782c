// What the house has signed about one stream, in whichever file: roots by size, and lines by `seq`.

import { toHex } from "./bytes.js";

const listAt = (map, key) => map.get(key) ?? map.set(key, []).get(key);

// A claim has a `value`, and the `kind` and `epoch` of the document that made it. A key with no claim asks the replay
// to make one when it gets there.
export class Claims {
  roots = new Map();
  lines = new Map();
  // The `at` of the events at and just after a size of interest.
  times = new Map();
  // The `seq` and `at` of each `log_resumed`, by the epoch that it begins.
  resumptions = new Map();

  watch(size) {
    for (const each of [size, size + 1]) listAt(this.roots, each);
  }

  addRoot(size, root, { kind, origin }) {
    listAt(this.roots, size).push({ value: toHex(root), kind, epoch: origin.epoch });
  }

  addLine(seq, value, { kind, origin }) {
    const claims = listAt(this.lines, seq);
    const isKnown = claims.some((each) => each.value === value && each.kind === kind && each.epoch === origin.epoch);
    if (!isKnown) claims.push({ value, kind, epoch: origin.epoch });
  }

  absorb(other) {
    for (const name of ["roots", "lines"]) for (const [place, claims] of other[name]) listAt(this[name], place).push(...claims);
    for (const name of ["times", "resumptions"]) for (const [key, value] of other[name]) if (!this[name].has(key)) this[name].set(key, value);
  }

  epochsWithin(size) {
    return [...this.resumptions].filter(([, { seq }]) => seq <= size).map(([epoch]) => epoch).sort((a, b) => a - b);
  }

  resumptionAfter(epoch) {
    return this.resumptions.get(this.epochsWithin(Infinity).find((begun) => begun > epoch));
  }

  // Yields the pairs that cannot both be true. Receipts are left out, because each gets a finding of its own.
  *conflicts() {
    for (const map of [this.roots, this.lines]) {
      for (const [place, claims] of [...map].sort(([a], [b]) => a - b)) {
        const ordered = claims.filter(({ kind }) => kind !== "receipt");
        ordered.sort((a, b) => a.epoch - b.epoch || (a.kind === "export") - (b.kind === "export"));
        const lastOfEpoch = new Map(ordered.map((each) => [each.epoch, each]));
        for (const earlier of ordered) {
          for (const later of [lastOfEpoch.get(earlier.epoch), ordered.at(-1)]) {
            if (earlier.value !== later.value) yield { place, earlier, later };
          }
        }
      }
    }
  }
}
