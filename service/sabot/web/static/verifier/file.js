// Verifies an export or a coup's proof. It pauses regularly so that the page can redraw.

import { checkCoup } from "./coup.js";
import { readJson } from "./json.js";
import { readKeys } from "./notes.js";
import { valuesOf } from "./reading.js";
import { Finding, Report, Unusable } from "./report.js";
import { Stream } from "./stream.js";

const TURN_MS = 40;
const NOT_OURS = "This is neither an export nor a coup's proof.";

// Yields to the event loop. It uses a message, because timers slow to one a second in a hidden tab.
const nextTurn = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });

function readHeader(text) {
  if (text.startsWith("sabot/")) throw new Unusable(`${NOT_OURS} Manifests and receipts need the command sabot verify.`);
  const { value } = readJson(text);
  if (typeof value?.format !== "string") throw new Unusable(NOT_OURS);
  if (value.format === "sabot-log/1" || value.format === "sabot-coup/1") return value;
  throw new Unusable(`This verifier does not know the format ${value.format.slice(0, 80)}.`);
}

// Resolves to a Report. Throws Unusable if there can be no verdict, and the signal's reason if it aborts.
export async function verifyFile(file, keysText, { signal, onProgress } = {}) {
  const keys = await readKeys(keysText);
  const report = new Report();
  let [header, stream, bytesRead, turnStarted] = [null, null, 0, performance.now()];
  try {
    for await (const texts of valuesOf(file, (bytes) => (bytesRead = bytes))) {
      for (const text of texts) {
        if (report.full) return report;
        if (stream) await stream.read(text);
        else if (header) throw new Finding("unsigned_events", "The file goes on after the proof.");
        else {
          header = readHeader(text);
          if (header.format === "sabot-coup/1") await checkCoup(header, keys, report);
          else await (stream = new Stream(report)).open(header, keys);
        }
        if (performance.now() - turnStarted < TURN_MS) continue;
        onProgress?.(bytesRead / file.size, report.checked.events);
        await nextTurn();
        signal?.throwIfAborted();
        turnStarted = performance.now();
      }
      // Wait for the pending hashes, so that their number stays bounded.
      if (stream) await Promise.all(stream.tree.peaks);
    }
    if (!header) throw new Unusable("The file is empty.");
    await stream?.finish();
  } catch (error) {
    if (!header && error instanceof Finding) throw new Unusable(`${NOT_OURS} ${error.message}`);
    stream?.table?.late.finish();
    report.caught(error);
    report.skip("stopped_early", "Everything after the last finding.");
  }
  return report;
}
