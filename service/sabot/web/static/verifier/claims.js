// What the house has signed about one stream, in whichever file: roots by size, and lines by `seq`.

import { toHex } from "./bytes.js";

const listAt = (map, key) => map.get(key) ?? map.set(key, []).get(key);

// A claim has a `value`, the `document` that it came in, and `isRead` if the events themselves showed it.
export class Claims {
  roots = new Map();
  lines = new Map();

  // Asks that every export note its root at this size.
  watch(size) {
    listAt(this.roots, size);
  }

  addRoot(size, root, document, isRead = false) {
    listAt(this.roots, size).push({ value: toHex(root), document, isRead });
  }

  addLine(seq, value, document, isRead = false) {
    listAt(this.lines, seq).push({ value, document, isRead });
  }

  addFound({ roots, lines }, document) {
    for (const [size, root] of roots) this.addRoot(size, root, document, true);
    for (const [seq, line] of lines) this.addLine(seq, line, document, true);
  }

  isReached(size) {
    return size === 0 || Boolean(this.roots.get(size)?.some(({ isRead }) => isRead));
  }

  hasLine(seq, line) {
    return Boolean(this.lines.get(seq)?.some(({ value, isRead }) => isRead && value === line));
  }

  // Yields each pair of claims that cannot both be true, with the size or `seq` that they are about.
  *conflicts() {
    for (const map of [this.roots, this.lines]) {
      for (const [place, claims] of map) {
        const base = claims.find(({ isRead }) => isRead) ?? claims[0];
        for (const other of claims) if (other.value !== base.value) yield { place, base, other };
      }
    }
  }
}
