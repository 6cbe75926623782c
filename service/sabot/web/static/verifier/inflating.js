// Decompresses with the browser's DecompressionStream, in bounded memory.

import { joined } from "./bytes.js";
import { CutShort, nextTurn } from "./sources.js";

// Small, because deflate can make a thousand times as much of each piece.
const PACKED_PIECE = 2 ** 14;
const SMALLEST_MEMBER = 20;

class Inflater {
  #ready = [];
  #given = 0;
  #made = 0;
  #tail = new Uint8Array(0);

  constructor(format) {
    const { readable, writable } = new DecompressionStream(format);
    this.writer = writable.getWriter();
    this.drained = this.#drain(readable.getReader());
    this.drained.catch(() => {});
  }

  async #drain(reader) {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.#ready.push(next.value);
      this.#made += next.value.length;
    }
  }

  async *#after(step) {
    const isSound = await step.then(() => true, () => false);
    yield* this.#ready.splice(0);
    if (!isSound) throw new CutShort("Its compressed data is cut short or damaged. Fetch it again.");
  }

  async *write(bytes) {
    this.#given += bytes.length;
    this.#tail = joined([this.#tail, bytes.subarray(-4)]).slice(-4);
    for (let i = 0; i < bytes.length; i += PACKED_PIECE) yield* this.#after(this.writer.write(bytes.subarray(i, i + PACKED_PIECE)));
  }

  close() {
    return this.#after(Promise.all([this.writer.close(), this.drained]));
  }

  // A gzip member ends with the length of what it holds (RFC 1952, 2.3.1).
  async isAtMemberEnd() {
    if (this.#given < SMALLEST_MEMBER) return false;
    await nextTurn();
    return new DataView(this.#tail.buffer).getUint32(0, true) === this.#made % 2 ** 32;
  }
}

export async function* inflated(chunks) {
  const inflater = new Inflater("deflate-raw");
  for await (const chunk of chunks) yield* inflater.write(chunk);
  yield* inflater.close();
}

// A DecompressionStream takes one member only, so start a new one wherever a member's header follows a member's end.
export async function* gunzipped(chunks) {
  let [inflater, held] = [new Inflater("gzip"), new Uint8Array(0)];
  for await (const chunk of chunks) {
    const bytes = joined([held, chunk]);
    let start = 0;
    for (let at = bytes.indexOf(0x1f); at >= 0; at = bytes.indexOf(0x1f, at + 1)) {
      if (bytes[at + 1] !== 0x8b || bytes[at + 2] !== 8) continue;
      yield* inflater.write(bytes.subarray(start, at));
      start = at;
      if (!(await inflater.isAtMemberEnd())) continue;
      yield* inflater.close();
      inflater = new Inflater("gzip");
    }
    // Hold back two bytes, because a header may begin in them.
    const end = Math.max(start, bytes.length - 2);
    yield* inflater.write(bytes.subarray(start, end));
    held = bytes.subarray(end);
  }
  yield* inflater.write(held);
  yield* inflater.close();
}
