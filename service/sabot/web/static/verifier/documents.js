// Tells by its content what a file is, and reads its head. An export's events are read later.

import { fromBase64 } from "./bytes.js";
import { readJson } from "./json.js";
import { parseCheckpoint, parseOrigin, splitNote } from "./notes.js";
import { valuesOf } from "./reading.js";
import { Finding, Unusable, need } from "./report.js";
import { SLICE_HEADER, WHOLE_HEADER, readQuotedEvent } from "./shapes.js";
import { CutShort } from "./sources.js";
import { isZip, sourcesInZip } from "./zip.js";

const MAX_NOTE = 32 * 2 ** 20;
const MANIFEST_ROW = /^(\S+)(?: (0|[1-9]\d{0,15}))? (0|[1-9]\d{0,15}) (\S{44})$/;
// A file of such a name must be readable. Any other in a folder is passed over if it is not Sabot's.
const EXPECTED_NAME = /(\.(jsonl|ndjson|gz|checkpoint|receipt)|\/(manifest|receipt)[^/]*)$/i;
const EXPORT_NAME = /\.(jsonl|ndjson|gz)$/i;
const HIDDEN_NAME = /\/\.[^/]*$/;

class Foreign extends Unusable {
  message = "This is neither an export nor a manifest, proof, case file, receipt or checkpoint.";
}

function parseManifest(note) {
  const [format, prefix, ...rows] = note.text.split("\n").slice(0, -1);
  const isPeriod = format === "sabot/period/v1";
  const [from, at] = isPeriod ? rows.splice(0, 2) : ["0", rows.shift()];
  const origin = parseOrigin(`${prefix}/house`);
  const hasTimes = [from, at].every((each) => /^(0|[1-9]\d{0,15})$/.test(each)) && Number(from) <= Number(at);
  need(origin && hasTimes, "bad_signature", "A manifest starts with its format, operator and time.");
  const streams = new Map();
  for (const row of rows) {
    const [, stream, before, size, encoded] = MANIFEST_ROW.exec(row) ?? [];
    const [listed, root] = [parseOrigin(`${prefix}/${stream}`), fromBase64(encoded)];
    need(listed && root?.length === 32 && !streams.has(stream), "bad_signature", "A manifest lists each stream once.");
    need(isPeriod ? Number(before) <= Number(size) : !before, "bad_signature", "A period gives two sizes for each stream, and a whole log one.");
    streams.set(stream, { origin: listed, before: Number(before ?? 0), size: Number(size), root });
  }
  return { kind: "manifest", note, origin, isPeriod, from: Number(from), at: Number(at), streams };
}

function parseReceipt(note) {
  const [, name, ...lines] = note.text.split("\n").slice(0, -1);
  const origin = parseOrigin(name);
  need(origin && lines.length === 2, "bad_signature", "A receipt is four lines: its format, an origin and two events.");
  return { kind: "receipt", note, origin, lines, events: lines.map((line) => readQuotedEvent(line, origin.stream)) };
}

function parseNote(text) {
  if (/^sabot\/(manifest|period)\/v1\n/.test(text)) return parseManifest(splitNote(text));
  if (text.startsWith("sabot/receipt/v1\n")) return parseReceipt(splitNote(text));
  if (!parseOrigin(text.split("\n", 1)[0])) throw new Foreign();
  return { kind: "kept", ...parseCheckpoint(text) };
}

// Restores the signed text: saving may have changed the line endings, and reading drops the blank line.
async function noteFrom(first, rest) {
  let [text, signatures] = [`${first}\n`, ""];
  for await (const line of rest) {
    if (line.startsWith("— ")) signatures += `${line}\n`;
    else text += `${line}\n`;
    if (text.length + signatures.length > MAX_NOTE) throw new Unusable("The note is over 32 MiB.");
  }
  // The base64 of a key id and an Ed25519 signature has 92 characters.
  if (!/ \S{92}\n/.test(signatures)) throw new CutShort("It is cut short, before the end of its signature. Fetch it again.");
  return `${text}\n${signatures}`;
}

async function* linesOf(source) {
  for await (const texts of valuesOf(source)) yield* texts;
}

async function fromJson(value, rest) {
  if (value?.format === "sabot-log/1") {
    ("first_seq" in value ? SLICE_HEADER : WHOLE_HEADER)(value, "header");
    return [{ kind: "export", header: value, ...parseCheckpoint(value.checkpoint) }];
  }
  if (value?.format === "sabot-coup/1") {
    if (!(await rest.next()).done) throw new Unusable("Something follows the coup's proof.");
    return [{ kind: "coup", proof: value, ...parseCheckpoint(String(value.checkpoint)) }];
  }
  if (value?.format === "sabot-case/1") throw Object.assign(new Foreign(), { message: "A case file is checked alone. Clear the other files." });
  if (typeof value?.format === "string" && /^sabot-(log|coup|case)\//.test(value.format)) {
    throw new Unusable(`This verifier does not know the format ${value.format.slice(0, 80)}.`);
  }
  // A note inside a reply of the API, or a follower's closing checkpoints, one a line.
  const text = value?.receipt ?? value?.checkpoint ?? value;
  if (typeof text !== "string") throw new Foreign();
  const notes = [parseNote(text)];
  if (value.arrived_at) for await (const line of rest) notes.push(parseNote(String(readJson(line).value?.checkpoint)));
  return notes;
}

async function documentsIn(source) {
  const lines = linesOf(source);
  let isOurs = false;
  try {
    const { value: first } = await lines.next();
    if (first === undefined) throw Object.assign(new Foreign(), { message: "The file is empty." });
    isOurs = first.startsWith("sabot/") || Boolean(parseOrigin(first));
    if (isOurs) return [parseNote(await noteFrom(first, lines))];
    isOurs = first.includes('"sabot');
    return await fromJson(readJson(first).value, lines);
  } catch (error) {
    if (!(error instanceof Finding)) throw error;
    throw isOurs ? new Unusable(`It cannot be read, so fetch it again. ${error.message}`) : new Foreign();
  } finally {
    await lines.return();
  }
}

// Runs `work`, and adds the file's name to the reason why it cannot be used.
export async function naming(source, work) {
  try {
    return await work();
  } catch (error) {
    throw error instanceof Unusable ? new Unusable(`${source.name}: ${error.message}`) : error;
  }
}

// The folders above a file, nearest first. A browser hides the path of a single file, so those of one choice are one folder.
function foldersOf({ name, isPacked, choice = 0 }) {
  if (!isPacked) return [`/${choice}`];
  return name.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/")).slice(1).reverse();
}

// Gives each manifest and export the `folder` that closes it: the nearest above it that has a manifest.
function placeInFolders(documents) {
  const closed = new Set(documents.filter(({ kind }) => kind === "manifest").map(({ source }) => foldersOf(source)[0]));
  for (const each of documents) {
    const isOfExport = each.kind === "manifest" || !each.source.isPacked || EXPORT_NAME.test(each.source.name);
    if (isOfExport) each.folder = foldersOf(each.source).find((folder) => closed.has(folder));
  }
}

// Resolves to the documents, each with its source, and to the names of the files that were passed over.
export async function openDocuments(given, pause) {
  const [sources, documents, passedOver] = [[], [], []];
  for (const source of given.filter(({ name }) => !HIDDEN_NAME.test(name))) {
    await naming(source, async () => {
      for (const each of (await isZip(source.blob)) ? await sourcesInZip(source) : [source]) sources.push(each);
    });
  }
  for (const source of sources.filter(({ name }) => !HIDDEN_NAME.test(name)).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    await naming(source, async () => {
      try {
        for (const each of await documentsIn(source)) documents.push({ ...each, source });
      } catch (error) {
        if (!(error instanceof Foreign && source.isPacked) || EXPECTED_NAME.test(source.name)) throw error;
        passedOver.push(source.name);
      }
    });
    await pause();
  }
  placeInFolders(documents);
  return { documents, passedOver };
}
