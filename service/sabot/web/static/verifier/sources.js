// The bytes of a file. A source is `{ name, size, isPacked, chunks() }`; `isPacked` says that a folder or zip held it.

import { Unusable } from "./report.js";

const READ_BYTES = 2 ** 20;

// The file is truncated, or its compression or encoding is damaged.
export class CutShort extends Unusable {}

// Yields to the event loop. It uses a message, because timers slow to one a second in a hidden tab.
export const nextTurn = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });

export async function bytesAt(blob, start, end) {
  try {
    return new Uint8Array(await blob.slice(start, end).arrayBuffer());
  } catch {
    // A browser refuses to read a file whose date is no longer that of when it was chosen.
    throw new Unusable("It was changed, moved or deleted after you chose it. Wait until it is fully saved, then choose it again.");
  }
}

// It reads slices, because `Blob.stream` reports a changed file with the same error as damaged gzip.
export async function* chunksOf(blob, start = 0, end = blob.size) {
  do yield await bytesAt(blob, start, Math.min(start + READ_BYTES, end));
  while ((start += READ_BYTES) < end);
}

export const sourceOf = (blob, path = blob.webkitRelativePath) => ({
  name: path || blob.name || "the file",
  size: blob.size,
  isPacked: Boolean(path),
  blob,
  chunks: () => chunksOf(blob),
});
