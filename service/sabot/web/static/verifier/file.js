// Verifies a set of files as one. It pauses regularly so that the page can redraw.

import { Audit, inReadingOrder } from "./audit.js";
import { naming, openDocuments } from "./documents.js";
import { readKeys } from "./notes.js";
import { valuesOf } from "./reading.js";
import { Unusable } from "./report.js";
import { nextTurn, sourceOf } from "./sources.js";

const TURN_MS = 40;

// Resolves to a Report. Throws Unusable if there can be no verdict, and the signal's reason if it aborts.
export async function verifySources(sources, keysText, { signal, onProgress } = {}) {
  const audit = new Audit(await readKeys(keysText));
  const { report } = audit;
  let [bytesRead, bytesInAll, turnStarted] = [0, 1, performance.now()];

  async function pause() {
    if (performance.now() - turnStarted < TURN_MS) return;
    onProgress?.(bytesRead / bytesInAll, report.checked.events);
    await nextTurn();
    signal?.throwIfAborted();
    turnStarted = performance.now();
  }

  // The lines after an export's header, in batches.
  async function* eventsOf(source) {
    let skip = 1;
    for await (const texts of valuesOf(source, (count) => (bytesRead += count))) {
      yield texts.slice(skip);
      if (texts.length) skip = 0;
      await pause();
    }
  }

  const { documents, passedOver } = await openDocuments(sources, pause);
  if (documents.every(({ kind }) => kind === "kept")) {
    throw new Unusable("There is no export, manifest, proof, case file or receipt among these files.");
  }
  Object.assign(report, { passedOver, files: [...new Set(documents.map(({ source }) => source.name))] });
  const logs = inReadingOrder(documents);
  bytesInAll = logs.reduce((sum, { source }) => sum + source.size, 1);
  for (const each of documents) await audit.announce(each);
  for (const log of logs) await naming(log.source, () => audit.read(log, eventsOf(log.source)));
  return audit.finish();
}

export const verifyFile = (file, keysText, options) => verifySources([sourceOf(file)], keysText, options);
