// Verifies a coup's proof.

import { fromBase64 } from "./bytes.js";
import { readJson } from "./json.js";
import { openCheckpoint, openRedacted, readKeys } from "./notes.js";
import { Report, need } from "./report.js";
import { Rounds } from "./rounds.js";
import { COUP_PROOF, readQuotedEvent } from "./shapes.js";
import { isIncluded } from "./tree.js";

export const MAX_PROOF = 16 * 2 ** 20;
const MAX_PROVEN = 64;
const PROOF_TYPES = new Set([
  ...["table_opened", "shoe_committed", "shoe_shuffled", "round_opened", "betting_closed", "card_drawn"],
  ...["beacon_received", "round_resolved", "bet_placed", "bet_cancelled", "bet_settled", "round_settled"],
]);

async function provenEvents(proof, checkpoint, report) {
  need(proof.events.length <= MAX_PROVEN, "malformed_event", "The proof has more events than a coup takes.");
  const events = [];
  for (const { line, proof: path } of proof.events) {
    report.seq = null;
    const event = readQuotedEvent(line, checkpoint.stream);
    const last = events.at(-1) ?? { seq: 0, at: 0 };
    report.seq = event.seq;
    const included = await isIncluded(line, event.seq - 1, path.map(fromBase64), checkpoint);
    need(included, "root_mismatch", "The event is not in the log that was signed.");
    need(event.seq > last.seq, "wrong_sequence", "The proof's events are not in log order.");
    need(PROOF_TYPES.has(event.type), "misplaced_event", `A coup's proof has no place for ${event.type}.`);
    report.check(event.at >= last.at, "time_runs_backwards", "The event is dated before the one it follows.");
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
  need(new Set(events.map(({ seq }) => seq)).size === events.length, "wrong_sequence", "The proof has an event twice.");
  const isInTime = events.every(({ at }, index) => at >= (events[index - 1]?.at ?? 0));
  report.check(isInTime, "time_runs_backwards", "An event is dated before the one it follows.");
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
  need(all("round_opened").length === 1, "misplaced_event", "A coup's proof must open exactly one round.");
  need(firstCard, "cut_short", "The proof has no card.");
  let round;
  for (const event of events) {
    report.seq = event.seq;
    if (event.type === "shoe_shuffled" && table.shoes?.waiting) table.shoes.waiting.seedHashes = proof.seed_hashes;
    if (event.type === "round_opened") await table.shoes?.dealUpTo(firstCard.data, proof.beacons ?? []);
    await table.apply(event);
    round ??= table.round;
  }
  report.seq = null;
  need(!table.round, "cut_short", "The proof stops before its round has ended.");
  table.late.finish();
  if (round.bets.unpaid.size) report.skip("round_unfinished", "The bet's payout, which is not in this proof.");
  if (round.outcome) report.coup = { round: round.number, ...round.coup, outcome: round.outcome };
  report.payouts = all("bet_settled").map((event) => event.data);
  report.skip("live_shoe", "The shoe's seed, which a proof does not hold. Cards are checked by their links.");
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
