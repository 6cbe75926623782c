// RFC 6962 Merkle trees. Sizes can pass 2^32, so there are no bit operations.

import { sameBytes, sha256, utf8 } from "./bytes.js";

export const leafHash = (line) => sha256([0], utf8(line));
const nodeHash = (left, right) => sha256([1], left, right);

function leftSize(size) {
  let power = 1;
  while (power * 2 < size) power *= 2;
  return power;
}

export class Tree {
  // `peaks` are the roots of the perfect subtrees of the first `size` leaves, largest first.
  constructor(size = 0, peaks = []) {
    this.size = size;
    this.peaks = peaks;
  }

  // The peaks are promises, so that WebCrypto can work on many hashes at once.
  append(line) {
    let peak = leafHash(line);
    for (let below = this.size++; below % 2; below = (below - 1) / 2) {
      peak = Promise.all([this.peaks.pop(), peak]).then((pair) => nodeHash(...pair));
    }
    this.peaks.push(peak);
  }

  async root() {
    const peaks = await Promise.all(this.peaks);
    let root = peaks.pop() ?? (await sha256());
    while (peaks.length) root = await nodeHash(peaks.pop(), root);
    return root;
  }
}

export const peakCount = (size) => size.toString(2).replaceAll("0", "").length;

export async function isIncluded(line, index, proof, { size, root }) {
  const path = [...proof];
  async function climb(at, leaves) {
    if (leaves === 1) return leafHash(line);
    const [left, sibling] = [leftSize(leaves), path.pop() ?? []];
    if (at < left) return nodeHash(await climb(at, left), sibling);
    return nodeHash(sibling, await climb(at - left, leaves - left));
  }
  return index >= 0 && index < size && sameBytes(await climb(index, size), root) && !path.length;
}

export async function isConsistent(old, proof, { size, root }) {
  const path = [...proof];
  // Gives the old and the new root of a subtree of `leaves`, of which the old tree has `had`.
  async function climb(had, leaves, leftmost) {
    if (had === leaves) return Array(2).fill(leftmost ? old.root : (path.pop() ?? []));
    const [left, sibling] = [leftSize(leaves), path.pop() ?? []];
    if (had <= left) {
      const [before, after] = await climb(had, left, leftmost);
      return [before, await nodeHash(after, sibling)];
    }
    const roots = await climb(had - left, leaves - left, false);
    return Promise.all(roots.map((each) => nodeHash(sibling, each)));
  }
  if (old.size < 1 || old.size > size) return false;
  const [before, after] = await climb(old.size, size, true);
  return sameBytes(before, old.root) && sameBytes(after, root) && !path.length;
}
