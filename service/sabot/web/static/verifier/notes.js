// Verifier keys, signed notes and checkpoints.

import { fromBase64, sameBytes, sha256, toHex, utf8 } from "./bytes.js";
import { Finding, Unusable, need } from "./report.js";

const MAX_KEYS = 100;
const MAX_SIGNATURES = 100;
const ORIGIN = /^(([a-z0-9.-]{1,64})\/([^/\s]+))\/([1-9]\d{0,8})\/(anchors|cashier|house|table\/[^/\s]+)$/;
// The specification allows further lines after the root.
const CHECKPOINT = /^(.+)\n(0|[1-9]\d{0,14})\n(\S{44})\n(?:.+\n)*$/;

// `type` is 1 for the house's key, and 4 for a witness's. `label` names the key in an error.
export async function readKey(line, label, type = 1) {
  const [, name, id, encoded] = /^([^+\s]+)\+([0-9a-f]{8})\+(\S+)$/.exec(line) ?? [];
  const bytes = name && fromBase64(encoded);
  if (type === 4 && bytes?.[0] === 6) throw new Unusable(`${label} is ML-DSA-44, which this page cannot check. Use sabot verify.`);
  if (bytes?.length !== 33 || bytes[0] !== type) {
    throw new Unusable(`${label} is not a ${type === 1 ? "verifier" : "witness's"} key, which looks like NAME+ID+KEY.`);
  }
  const idBytes = (await sha256(utf8(`${name}\n`), bytes)).slice(0, 4);
  if (toHex(idBytes) !== id) throw new Unusable(`${label} does not match its own id. Copy it again.`);
  try {
    const key = await crypto.subtle.importKey("raw", bytes.slice(1), "Ed25519", false, ["verify"]);
    return { name, id: idBytes, key, text: line, encoded };
  } catch (error) {
    if (error.name !== "NotSupportedError") throw new Unusable(`${label} is not an Ed25519 key.`);
    throw new Unusable("This browser cannot check Ed25519 signatures. Use a newer one.");
  }
}

export const wordsOfKeys = (text) => text.replace(/^[^\S\r\n]*#.*/gm, "").split(/\s+/).filter(Boolean);

export async function readKeys(text) {
  if (!globalThis.crypto?.subtle) {
    throw new Unusable("The browser offers WebCrypto only to pages opened from disk, localhost or HTTPS.");
  }
  const lines = wordsOfKeys(text);
  if (!lines.length) throw new Unusable("Give the verifier key.");
  if (lines.length > MAX_KEYS) throw new Unusable(`Give at most ${MAX_KEYS} keys.`);
  return Promise.all(lines.map((line, index) => readKey(line, `Key ${index + 1}`)));
}

export function splitNote(note) {
  const end = note.lastIndexOf("\n\n");
  need(end >= 0 && note.endsWith("\n") && note.isWellFormed(), "bad_signature", "This is not a signed note.");
  const lines = note.slice(end + 2, -1).split("\n");
  need(lines.length <= MAX_SIGNATURES, "bad_signature", "The note has too many signatures.");
  const signatures = lines.map((line) => {
    const [, name, encoded] = /^— (\S+) (\S+)$/.exec(line) ?? [];
    const bytes = name && fromBase64(encoded);
    need(bytes?.length > 4, "bad_signature", "A signature line cannot be read.");
    return { name, id: bytes.slice(0, 4), signature: bytes.slice(4) };
  });
  return { text: note.slice(0, end + 1), signatures };
}

async function signerOf({ text, signatures }, keys) {
  let signer = null;
  for (const { name, id, signature } of signatures) {
    const known = keys.find((key) => key.name === name && sameBytes(key.id, id));
    if (!known) continue;
    const holds = await crypto.subtle.verify("Ed25519", known.key, signature, utf8(text));
    need(holds, "bad_signature", "The signature does not hold: the text was changed after it was signed.");
    signer = known;
  }
  if (signer) return signer;
  const claimed = signatures.map(({ name, id }) => `${name}+${toHex(id)}`).join(", ");
  throw new Finding("wrong_signer", `None of the given keys signed this. It names ${claimed}.`);
}

// Resolves to the signed text, with its last newline. Throws unless one of the keys signed it.
export async function openNote(noteText, keysText) {
  const keys = await readKeys(keysText);
  const note = splitNote(noteText);
  await signerOf(note, keys);
  return note.text;
}

// Whether the old key has signed the note that names the new one.
export async function isEndorsed({ before, after, endorsement }) {
  try {
    const [old, successor] = await Promise.all([before, after].map((line) => readKey(line, "A key")));
    const note = splitNote(endorsement);
    return old.name === successor.name && note.text === `sabot/rotation/v1\n${after}\n` && Boolean(await signerOf(note, [old]));
  } catch (error) {
    if (error instanceof Finding || error instanceof Unusable) return false;
    throw error;
  }
}

// If there is a key for the deployment, the key of another casino does not count.
function keysFor(deployment, keys) {
  const namesakes = keys.filter((key) => key.name === deployment);
  return namesakes.length ? namesakes : keys;
}

// Resolves to the lines of a proof's `redacted` note. Throws unless the note is signed and is about `origin`.
export async function openRedacted(noteText, origin, keys) {
  const note = splitNote(noteText);
  await signerOf(note, keysFor(origin.split("/")[0], keys));
  const [kind, about, ...lines] = note.text.split("\n").slice(0, -1);
  const fits = kind === "sabot/redacted/v1" && about === origin && [1, 2].includes(lines.length);
  need(fits, "bad_signature", "The note of redacted lines is not one for this log.");
  return lines;
}

// Returns null unless the name is that of a stream. `owner` is the deployment and the operator.
export function parseOrigin(name) {
  const [, owner, deployment, operator, epoch, stream] = ORIGIN.exec(name) ?? [];
  return owner ? { name, owner, deployment, operator, epoch: Number(epoch), stream } : null;
}

// Parsing does not check the signature.
export function parseCheckpoint(noteText) {
  const note = splitNote(noteText);
  const [, name, size, encoded] = CHECKPOINT.exec(note.text) ?? [];
  const [origin, root] = [parseOrigin(name), fromBase64(encoded)];
  need(origin && root?.length === 32, "bad_signature", "The signed note is not a checkpoint.");
  return { note, origin, size: Number(size), root };
}

// Resolves to the key that signed the note. If none did, it reports that and resolves to null.
export async function checkSignature({ note, origin }, keys, report) {
  try {
    return (await signerOf(note, keysFor(origin.deployment, keys))).text;
  } catch (error) {
    report.caught(error);
    return null;
  }
}

// Reports a signature that fails, and still gives what the checkpoint claims, so that the rest can be checked.
export async function openCheckpoint(noteText, keys, report) {
  const signed = parseCheckpoint(noteText);
  const { origin, size, root } = signed;
  Object.assign(report, { origin: origin.name, size });
  report.signer = await checkSignature(signed, keys, report);
  return { stream: origin.stream, epoch: origin.epoch, size, root };
}
