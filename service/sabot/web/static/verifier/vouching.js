// Checks the cosignatures in a case file: that an anchor holds a part's lines, and a cosigned checkpoint that anchor.

import { fromBase64, fromHex } from "./bytes.js";
import { parseCheckpoint } from "./notes.js";
import { need } from "./report.js";
import { VOUCHINGS, readQuotedEvent } from "./shapes.js";
import { isConsistent, isIncluded } from "./tree.js";
import { MAX_UNWITNESSED_MS, ROUNDING_MS, SKEW_MS, cosignedAt, warnOfWeakQuorum } from "./witnesses.js";

const MAX_COSIGNED = 16;

// Resolves to the anchor's time and the quorum's, or to null if there is no quorum.
async function quorumOf({ stream, anchor, proof, cosigned }, part, { keys, quorum }) {
  const { seq, at, data } = readQuotedEvent(anchor, "anchors");
  const head = Object.hasOwn(data.streams ?? {}, stream) && data.streams[stream];
  const holds = part && head && head.size >= part.last.seq && cosigned.length <= MAX_COSIGNED;
  need(holds && (await isConsistent({ size: head.size, root: fromHex(head.root) }, proof.map(fromBase64), part)), "wrong_anchor", "An anchor does not hold the file's lines.");
  const times = new Map();
  for (const each of cosigned) {
    const signed = parseCheckpoint(each.checkpoint);
    const isOwn = signed.origin.owner === part.owner && signed.origin.stream === "anchors";
    need(isOwn && (await isIncluded(anchor, seq - 1, each.proof.map(fromBase64), signed)), "wrong_anchor", "A cosigned checkpoint does not hold its anchor.");
    for (const key of keys) times.set(key, Math.min(times.get(key) ?? Infinity, (await cosignedAt(signed.note, key)) ?? Infinity));
  }
  const quorumAt = [...times.values()].sort((a, b) => a - b)[quorum - 1];
  return quorumAt < Infinity ? { at, quorumAt } : null;
}

// `parts` gives, for the table and the cashier, the `size` and `root` of the checkpoint, its `owner` and the `last` proven event.
export async function checkVouchings(vouchings, parts, witnesses, report) {
  VOUCHINGS(vouchings, "witnessed");
  const found = new Map();
  for (const each of vouchings) found.set(each.stream, await quorumOf(each, parts.get(each.stream), witnesses));
  if (!witnesses.keys.length) return;
  warnOfWeakQuorum(witnesses, report);
  if (!parts.size || [...parts.keys()].some((stream) => !found.get(stream))) {
    return report.skip("not_witnessed", "The file does not show that a quorum of the given witnesses has cosigned its lines.");
  }
  if ([...parts].some(([stream, { last }]) => Math.abs(found.get(stream).quorumAt - last.at) > MAX_UNWITNESSED_MS)) {
    report.skip("not_witnessed", "A line is dated over a minute from its cosignature, so its time is only the house's word.");
  }
  report.witnessedUntil = Math.max(...[...found.values()].map(({ at, quorumAt }) => Math.min(at, quorumAt + ROUNDING_MS + SKEW_MS)));
}
