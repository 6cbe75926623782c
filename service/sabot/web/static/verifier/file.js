// Verifies a set of files as one. It pauses regularly so that the page can redraw.

import { Audit } from "./audit.js";
import { naming, openDocuments } from "./documents.js";
import { readKeys } from "./notes.js";
import { verifyPaper } from "./papers.js";
import { valuesOf } from "./reading.js";
import { Unusable } from "./report.js";
import { CutShort, nextTurn, sourceOf } from "./sources.js";
import { readWitnesses } from "./witnesses.js";

const TURN_MS = 40;

// A file that is cut short may be an export, whose first part can still be checked.
function unlessCutShort(error) {
  if (!(error instanceof CutShort)) throw error;
}

// Resolves to a Report. Throws Unusable if there can be no verdict, and the signal's reason if it aborts.
export async function verifySources(sources, keysText, { signal, onProgress, witnesses: witnessesText, quorum } = {}) {
  const audit = new Audit(await readKeys(keysText), await readWitnesses(witnessesText, quorum));
  const { report } = audit;
  const [alone] = sources;
  const paper = sources.length === 1 && (await naming(alone, () => verifyPaper(alone, keysText, audit.witnesses).catch(unlessCutShort)));
  if (paper) return paper;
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
  if (documents.every(({ kind }) => kind === "kept" || kind === "receipt")) {
    throw new Unusable("There is no export, manifest or proof among these files. To read a receipt or a case file, give it alone.");
  }
  Object.assign(report, { passedOver, files: [...new Set(documents.map(({ source }) => source.name))] });
  bytesInAll = documents.reduce((sum, { kind, source }) => sum + (kind === "export" ? source.size : 0), 1);
  for (const each of documents) {
    await audit.announce(each);
    await pause();
  }
  return audit.run((log, stream) => naming(log.source, () => stream.read(log, eventsOf(log.source))));
}

export const verifyFile = (file, keysText, options) => verifySources([sourceOf(file)], keysText, options);
