// Verifies a coup's proof.

import { fromBase64 } from "./bytes.js";
import { readJson } from "./json.js";
import { openCheckpoint, openRedacted, readKeys } from "./notes.js";
import { needAsGiven, needWholeCoup } from "./parts.js";
import { Finding, Report, need } from "./report.js";
import { Rounds } from "./rounds.js";
import { COUP_PROOF, readQuotedEvent } from "./shapes.js";
import { isIncluded } from "./tree.js";

export const MAX_PROOF = 16 * 2 ** 20;
const MAX_PROVEN = 64;

// Nothing has shown yet that the house signed the line, so whatever is wrong with it is a fault of the file.
function readUnprovenEvent(line, stream) {
  try {
    return readQuotedEvent(line, stream);
  } catch (error) {
    throw error instanceof Finding ? new Finding("malformed_event", error.message) : error;
  }
}

async function provenEvents(proof, checkpoint, report) {
  need(proof.events.length <= MAX_PROVEN, "malformed_event", "The proof has more events than a coup takes.");
  const events = [];
  for (const { line, proof: path } of proof.events) {
    report.seq = null;
    const event = readUnprovenEvent(line, checkpoint.stream);
    const last = events.at(-1) ?? { seq: 0 };
    report.seq = event.seq;
    const included = await isIncluded(line, event.seq - 1, path.map(fromBase64), checkpoint);
    need(included, "root_mismatch", "The event is not in the log that was signed.");
    needAsGiven(event.seq > last.seq, "cut_short", "its events are not in the log's order");
    events.push(event);
    report.checked.events++;
  }
  return events;
}

// Adds the events that a player's proof carries in a signed note, because their lines hold staff's data.
async function withRedacted(proven, noteText, stream, keys, report) {
  report.seq = null;
  const redacted = (await openRedacted(noteText, report.origin, keys)).map((line) => readQuotedEvent(line, stream));
  const fits = redacted.every(({ type }) => type === "table_opened" || type === "shoe_shuffled");
  need(fits, "bad_signature", "The note of redacted lines may hold only table_opened and shoe_shuffled.");
  const events = [...redacted, ...proven].sort((a, b) => a.seq - b.seq);
  needAsGiven(new Set(events.map(({ seq }) => seq)).size === events.length, "cut_short", "it has an event twice");
  report.checked.events += redacted.length;
  report.skip(
    "lines_redacted",
    "Whether the table's settings and limits are those of the log. The house signed them, without the most that " +
      "it may lose in a round. The rules and the salt are proven by the round's opening.",
  );
  return events;
}

async function replayCoup(events, proof, stream, report) {
  const all = (type) => events.filter((event) => event.type === type);
  const [firstCard] = all("card_drawn");
  const table = new Rounds(stream, "coup", report);
  report.seq = null;
  await needWholeCoup(events, proof);
  let round;
  for (const [index, event] of events.entries()) {
    report.seq = event.seq;
    report.check(event.at >= (events[index - 1]?.at ?? 0), "time_runs_backwards", "The event is dated before the one it follows.");
    if (event.type === "shoe_shuffled" && table.shoes?.waiting) table.shoes.waiting.seedHashes = proof.seed_hashes;
    if (event.type === "round_opened") await table.shoes?.dealUpTo(firstCard.data, proof.beacons ?? []);
    await table.apply(event);
    round ??= table.round;
  }
  report.seq = null;
  need(!table.round, "cut_short", "The proof stops before its round has ended.");
  table.late.finish();
  const atStake = round.bets.outstanding(round.outcome);
  if (atStake) report.skip("round_unfinished", "The bet's payout, which is not in this proof.", { atStake });
  if (round.outcome) report.coup = { round: round.number, ...round.coup, outcome: round.outcome };
  report.payouts = all("bet_settled").map((event) => event.data);
  report.skip("live_shoe", "The shoe's seed, which a proof does not hold. Cards are checked by their links.", { routine: true });
  report.skip(
    "outside_slices",
    "Everything outside this proof: other rounds and bets, balances, seating, limits across bets, " +
      "an early close of betting, and whether the shoe's rules were those that the table had announced.",
  );
}

// Returns the events that the signature proves.
export async function checkCoup(proof, keys, report) {
  let events = [];
  report.kind = "coup";
  try {
    COUP_PROOF(proof, "proof");
    const checkpoint = await openCheckpoint(proof.checkpoint, keys, report);
    events = await provenEvents(proof, checkpoint, report);
    if (proof.redacted !== undefined) events = await withRedacted(events, proof.redacted, checkpoint.stream, keys, report);
    await replayCoup(events, proof, checkpoint.stream, report);
  } catch (error) {
    report.caught(error);
    report.skip("stopped_early", "Everything after the last finding.");
  }
  return report.signer ? events : [];
}

// Any fault of the proof is a finding. This throws only if the keys or the browser cannot be used.
export async function verifyCoup(proofText, keysText) {
  const keys = await readKeys(keysText);
  const report = new Report();
  let events = [];
  try {
    need(proofText.length <= MAX_PROOF, "unreadable_line", "The proof is over 16 MiB.");
    events = await checkCoup(readJson(proofText.trim()).value, keys, report);
  } catch (error) {
    report.caught(error);
  }
  const { verdict, findings, unchecked, origin } = report;
  return { verdict, findings, unchecked, origin, events };
}
