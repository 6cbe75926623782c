// Compares all that the house has signed. A conflict is a finding; what is only older or newer is a gap.

import { sumOf } from "./payouts.js";

const DOCUMENT_NAMES = { export: "an export", coup: "a coup's proof", manifest: "the manifest", kept: "a kept checkpoint", anchor: "an anchor" };
const NEWER_EXPORT = "Verify a newer or fuller export.";

function findGone(stream, epoch, size, resumed) {
  stream.operator.findLoss(`Event ${size} of ${stream.name} was signed in epoch ${epoch}, and is gone.`, resumed?.at);
}

export function checkConflicts(stream) {
  let isRewritten = false;
  for (const { place, earlier, later } of stream.claims.conflicts()) {
    const resumed = stream.claims.resumptionAfter(earlier.epoch);
    if (earlier.epoch < later.epoch && (!resumed || resumed.seq <= place)) findGone(stream, earlier.epoch, place, resumed);
    else if (!isRewritten) {
      isRewritten = true;
      const both = `${DOCUMENT_NAMES[earlier.kind]} and ${DOCUMENT_NAMES[later.kind]}`;
      stream.report.find("history_rewritten", `The house signed two histories: ${both} differ by event ${place}.`);
    }
  }
}

export function checkKept(stream, { origin, size }) {
  const { claims, report } = stream;
  const resumed = claims.resumptionAfter(origin.epoch);
  if ((!size && stream.isSupplied) || claims.roots.get(size).some(({ kind }) => kind !== "kept")) report.checked.keptCheckpoints++;
  else if (resumed?.seq <= size) findGone(stream, origin.epoch, size, resumed);
  else report.skip("streams_not_supplied", `No export reaches the kept checkpoint at event ${size}. ${NEWER_EXPORT}`);
}

// Whether the house has signed that the stream was still shorter at a later time.
function hadPassed({ name, operator, endings, isSound }, { seq, at }) {
  return operator.manifests.stillAt(name, seq - 1) > at || (isSound && endings.some((end) => end.size < seq && end.at > at));
}

export function checkReceiptInLog(stream, { origin, events, lines }) {
  const { claims, report } = stream;
  const { seq, type, data } = events[1];
  const atStake = type === "bet_placed" ? { [data.currency]: Number(sumOf(data.wagers)) } : null;
  const deny = (cause) => report.find("receipt_not_in_log", `The house signed a receipt for this ${type}, but ${cause}.`, seq, { atStake });
  const isShown = claims.lines.get(seq).some(({ kind, value }) => kind !== "receipt" && value === lines[1]);
  // A receipt that the log holds is good, whatever a lost or false receipt says of its place.
  const counts = ({ kind, epoch }) => !isShown || (kind !== "receipt" && epoch >= origin.epoch);
  const isDenied = events.some((event, i) => claims.lines.get(event.seq).some((each) => each.value !== lines[i] && counts(each)));
  if (isDenied) deny("it has signed other lines in its place");
  else if (isShown) report.checked.receipts++;
  else if (hadPassed(stream, events[1])) deny("it has signed that the log had not reached it at a later time");
  else report.skip("streams_not_supplied", `No export reaches the receipt for event ${seq}. ${NEWER_EXPORT}`, { atStake });
}
