// Streams a file, however it was saved, as the texts of its JSON values.

import { MAX_PROOF } from "./coup.js";
import { Finding } from "./report.js";

const MAX_LINE = 2 ** 20;
// Small, because gzip can make a thousand times as much of each piece.
const GZIP_PIECE = 2 ** 14;
const PLAIN_PIECE = 2 ** 16;

function encodingOf([first, second]) {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

async function* textOf(file, onRead) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  const gzipped = first === 0x1f && second === 0x8b;
  let read = 0;
  const pieces = new TransformStream({
    transform(chunk, out) {
      for (let i = 0; i < chunk.length; i += GZIP_PIECE) out.enqueue(chunk.subarray(i, i + GZIP_PIECE));
    },
  });
  const counter = new TransformStream({
    transform(chunk, out) {
      onRead((read += chunk.length));
      out.enqueue(chunk);
    },
  });
  let bytes = file.stream().pipeThrough(pieces).pipeThrough(counter);
  if (gzipped) bytes = bytes.pipeThrough(new DecompressionStream("gzip"));
  const reader = bytes.getReader();
  let decoder;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      decoder ??= new TextDecoder(encodingOf(next.value), { fatal: true });
      for (let i = 0; i < next.value.length; i += PLAIN_PIECE) {
        yield decoder.decode(next.value.subarray(i, i + PLAIN_PIECE), { stream: true });
      }
    }
    if (decoder) yield decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Finding("unreadable_line", `The file is damaged: it is not ${gzipped ? "whole gzip of " : ""}UTF-8 or UTF-16 text.`);
  } finally {
    reader.cancel().catch(() => {});
  }
}

// Yields a list of texts for each piece of the file. A value ends with the line on which its brackets close.
export async function* valuesOf(file, onRead) {
  let [held, limit, depth] = ["", MAX_PROOF, 0];
  let [blank, quoted, escaped] = [true, false, false];
  const tooLong = () => new Finding("unreadable_line", `A line is over ${limit / 2 ** 20} MiB, with the blank lines before it.`);
  for await (const text of textOf(file, onRead)) {
    const values = [];
    let start = 0;
    for (let i = 0; i < text.length; i++) {
      const char = text[i];
      if (char === "\n" || char === "\r") {
        if (blank || (depth > 0 && !quoted)) continue;
        if (held.length + i - start > limit) throw tooLong();
        values.push((held + text.slice(start, i)).trim());
        [held, limit, depth, start] = ["", MAX_LINE, 0, i + 1];
        [blank, quoted, escaped] = [true, false, false];
      } else if (escaped) escaped = false;
      else if (quoted) {
        escaped = char === "\\";
        quoted = char !== '"';
      } else if (char !== " " && char !== "\t") {
        blank = false;
        if (char === '"') quoted = true;
        else if (char === "{" || char === "[") depth++;
        else if (char === "}" || char === "]") depth--;
      }
    }
    held += text.slice(start);
    yield values;
    if (held.length > limit) throw tooLong();
  }
  if (!blank) yield [held.trim()];
}
