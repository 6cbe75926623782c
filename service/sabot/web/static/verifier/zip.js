// Lists the files of a zip as sources. It reads only the directory; a file's bytes are streamed when asked for.

import { inflated } from "./inflating.js";
import { Unusable } from "./report.js";
import { CutShort, bytesAt, chunksOf } from "./sources.js";

const MAX_ZIP_DIRECTORY = 64 * 2 ** 20;
const ZIP_MARKS = { file: 0x04034b50, entry: 0x02014b50, end: 0x06054b50, locator64: 0x07064b50 };
// In place of a size or offset, this says that a Zip64 field holds it.
const IN_ZIP64 = 0xffffffff;

const damagedZip = () => new CutShort("The zip is cut short or damaged. Fetch it again.");
const viewAt = async (blob, start, length) => new DataView((await bytesAt(blob, start, start + length)).buffer);
const u16 = (view, at) => view.getUint16(at, true);
const u32 = (view, at) => view.getUint32(at, true);
const u64 = (view, at) => Number(view.getBigUint64(at, true));

export async function isZip(blob) {
  const start = await viewAt(blob, 0, 4);
  return start.byteLength === 4 && [ZIP_MARKS.file, ZIP_MARKS.end].includes(u32(start, 0));
}

async function zipDirectory(blob) {
  // The end record has 22 bytes. A comment of up to 65,535 may follow it, and a locator of 20 may come before.
  const tail = await viewAt(blob, Math.max(0, blob.size - 65_577), 65_577);
  let end = tail.byteLength - 22;
  while (u32(tail, end) !== ZIP_MARKS.end) end--;
  let [size, start] = [u32(tail, end + 12), u32(tail, end + 16)];
  if (end >= 20 && u32(tail, end - 20) === ZIP_MARKS.locator64) {
    const end64 = await viewAt(blob, u64(tail, end - 12), 56);
    [size, start] = [u64(end64, 40), u64(end64, 48)];
  }
  if (size > MAX_ZIP_DIRECTORY) throw new Unusable("The zip's list of files is over 64 MiB.");
  return viewAt(blob, start, size);
}

function zipEntry(directory, at) {
  if (u32(directory, at) !== ZIP_MARKS.entry) throw damagedZip();
  const extras = at + 46 + u16(directory, at + 28);
  const comment = extras + u16(directory, at + 30);
  let numbers = [24, 20, 42].map((offset) => u32(directory, at + offset));
  for (let extra = extras; extra + 4 <= comment; extra += 4 + u16(directory, extra + 2)) {
    let field = extra - 4;
    if (u16(directory, extra) === 1) numbers = numbers.map((each) => (each === IN_ZIP64 ? u64(directory, (field += 8)) : each));
  }
  const [size, packedSize, start] = numbers;
  const name = new TextDecoder().decode(directory.buffer.slice(at + 46, extras));
  const [isLocked, method] = [u16(directory, at + 8) & 1, u16(directory, at + 10)];
  return { name, size, packedSize, start, isLocked, method, next: comment + u16(directory, at + 32) };
}

async function* zippedChunks(blob, { start, packedSize, isLocked, method }) {
  if (isLocked || (method !== 0 && method !== 8)) {
    throw new Unusable("It has a password, or is not compressed with deflate. Unpack the zip and choose its folder.");
  }
  const header = await viewAt(blob, start, 30);
  if (header.byteLength < 30 || u32(header, 0) !== ZIP_MARKS.file) throw damagedZip();
  const first = start + 30 + u16(header, 26) + u16(header, 28);
  if (first + packedSize > blob.size) throw damagedZip();
  const chunks = chunksOf(blob, first, first + packedSize);
  yield* method ? inflated(chunks) : chunks;
}

export async function sourcesInZip({ name, blob }) {
  const entries = [];
  try {
    const directory = await zipDirectory(blob);
    for (let at = 0; at < directory.byteLength; at = entries.at(-1).next) entries.push(zipEntry(directory, at));
  } catch (error) {
    throw error instanceof RangeError ? damagedZip() : error;
  }
  return entries
    .filter((entry) => !entry.name.endsWith("/"))
    .map((entry) => ({ name: `${name}/${entry.name}`, size: entry.size, isPacked: true, chunks: () => zippedChunks(blob, entry) }));
}
