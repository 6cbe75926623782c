// Turns what was dropped on the page, files or folders, into sources.

import { Unusable } from "./report.js";
import { sourceOf } from "./sources.js";

const MAX_FILES = 250_000;

const promised = (call) => new Promise(call);

async function collect(entry, sources) {
  if (sources.length > MAX_FILES) throw new Unusable("Give at most 250,000 files.");
  if (entry.isFile) return sources.push(sourceOf(await promised(entry.file.bind(entry)), entry.fullPath.slice(1)));
  const reader = entry.createReader();
  // A browser lists a folder in batches, and ends with an empty one.
  for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const each of batch) await collect(each, sources);
  }
}

export async function droppedSources({ items }) {
  // Take everything before the first `await`, because the browser then empties the list.
  const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const sources = [];
  for (const [entry, file] of dropped) {
    if (!entry?.isDirectory) sources.push(sourceOf(file));
    else {
      await collect(entry, sources).catch((error) => {
        throw error instanceof Unusable ? error : new Unusable(`The browser cannot read the folder ${entry.name}. Choose it with "Or a folder", or give it as a zip.`);
      });
    }
  }
  return sources;
}
