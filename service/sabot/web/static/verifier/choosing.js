// Turns what was dropped on the page, files or folders, into sources.

import { Unusable } from "./report.js";
import { sourceOf } from "./sources.js";

const MAX_FILES = 250_000;

const promised = (call) => new Promise(call);

async function* filesUnderHandle(handle, path) {
  if (handle.kind === "file") yield sourceOf(await handle.getFile(), path);
  else for await (const each of handle.values()) yield* filesUnderHandle(each, `${path}/${each.name}`);
}

async function* filesUnderEntry(entry) {
  if (entry.isFile) return yield sourceOf(await promised(entry.file.bind(entry)), entry.fullPath.slice(1));
  const reader = entry.createReader();
  // A browser lists a folder in batches, and ends with an empty one.
  for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const each of batch) yield* filesUnderEntry(each);
  }
}

// Chromium refuses to list an entry for a page opened from disk, and other browsers have no handles.
async function* filesOfDropped({ entry, file, handle }) {
  if (!entry?.isDirectory) return yield sourceOf(file);
  try {
    yield* handle ? filesUnderHandle(await handle, entry.name) : filesUnderEntry(entry);
  } catch {
    throw new Unusable(`The browser cannot read the folder ${entry.name}. Choose it with "Or a folder", or give it as a zip.`);
  }
}

export async function droppedSources({ items }) {
  // Take everything before the first `await`, because the browser then empties the list.
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return { entry, file: item.getAsFile(), handle: entry?.isDirectory && item.getAsFileSystemHandle?.() };
    });
  const sources = [];
  for (const each of dropped) {
    for await (const source of filesOfDropped(each)) {
      if (sources.push(source) > MAX_FILES) throw new Unusable("Drop at most 250,000 files.");
    }
  }
  return sources;
}
