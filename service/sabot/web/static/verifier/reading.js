// Streams a file, however it was saved, as the texts of its JSON values.

import { MAX_PROOF } from "./coup.js";
import { gunzipped } from "./inflating.js";
import { Finding } from "./report.js";
import { CutShort } from "./sources.js";

const MAX_LINE = 2 ** 20;
const PLAIN_PIECE = 2 ** 16;

function encodingOf([first, second]) {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

async function* unpacked(source, onRead) {
  const chunks = source.chunks();
  const { value: first = [] } = await chunks.next();
  async function* all() {
    onRead?.(first.length);
    yield first;
    for await (const chunk of chunks) {
      onRead?.(chunk.length);
      yield chunk;
    }
  }
  yield* first[0] === 0x1f && first[1] === 0x8b ? gunzipped(all()) : all();
}

export async function* textOf(source, onRead) {
  let decoder;
  try {
    for await (const bytes of unpacked(source, onRead)) {
      for (let i = 0; i < bytes.length; i += PLAIN_PIECE) {
        decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
        yield decoder.decode(bytes.subarray(i, i + PLAIN_PIECE), { stream: true });
      }
    }
  } catch (error) {
    throw error instanceof TypeError ? new Finding("unreadable_line", "The file is not UTF-8 or UTF-16 text.") : error;
  }
  try {
    decoder?.decode();
  } catch {
    throw new CutShort("It is cut short, in the middle of a character. Fetch it again.");
  }
}

// Yields a list of texts for each piece of the file. A value ends with the line on which its brackets close.
// If the file ends inside a value, this throws CutShort.
export async function* valuesOf(source, onRead) {
  let [held, limit, depth] = ["", MAX_PROOF, 0];
  let [blank, quoted, escaped] = [true, false, false];
  const tooLong = () => new Finding("unreadable_line", `A line is over ${limit / 2 ** 20} MiB, with the blank lines before it.`);
  for await (const text of textOf(source, onRead)) {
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
  if (depth > 0 || quoted) throw new CutShort("It is cut short, in the middle of a line. Fetch it again.");
  if (!blank) yield [held.trim()];
}
