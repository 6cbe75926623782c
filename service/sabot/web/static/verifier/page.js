// The form, and its empty, working, error and finished states.

import { byId, show } from "../common/dom.js";
import { droppedSources } from "./choosing.js";
import { verifySources } from "./file.js";
import { banner } from "./headline.js";
import { textOf } from "./reading.js";
import { Unusable } from "./report.js";
import { resultOf } from "./result.js";
import { sourceOf } from "./sources.js";

const MAX_KEY_FILE = 2 ** 16;
const NAMES_SHOWN = 5;

let running = null;
let choices = 0;
// By name, so that a file that is chosen again replaces its earlier self.
const chosenSources = new Map();

// Every change of state goes through here, so a result is never shown beside a different file or key.
function enter(state, ...result) {
  running?.abort();
  running = null;
  document.body.dataset.state = state;
  byId("empty").hidden = state !== "empty";
  byId("working").hidden = state !== "working";
  show(byId("result"), result);
  byId("verdict")?.focus();
}

const refuse = (words) => enter("error", banner("doubt", "!", "Nothing was verified", words));

function showProgress(fraction, events) {
  byId("progress").value = fraction;
  show(byId("so-far"), `${events.toLocaleString("en")} events so far`);
}

function listChosen() {
  const names = [...chosenSources.keys()];
  const more = names.length > NAMES_SHOWN ? ` and ${(names.length - NAMES_SHOWN).toLocaleString("en")} more` : "";
  show(byId("chosen"), names.length > 0 && `Chosen: ${names.slice(0, NAMES_SHOWN).join(", ")}${more}`);
  byId("clear").hidden = !names.length;
  enter("empty");
}

function addSources(sources) {
  choices++;
  for (const source of sources) chosenSources.set(source.name, { ...source, choice: choices });
  listChosen();
}

async function verify() {
  if (!chosenSources.size) return refuse("Choose files, a folder or a zip.");
  enter("working");
  showProgress(0, 0);
  const { signal } = (running = new AbortController());
  try {
    const witnessing = { witnesses: byId("witnesses").value, quorum: byId("quorum").value ? Number(byId("quorum").value) : null };
    const report = await verifySources([...chosenSources.values()], byId("keys").value, { signal, onProgress: showProgress, ...witnessing });
    if (!signal.aborted) enter("done", resultOf(report, byId("strict").checked));
  } catch (error) {
    if (!signal.aborted) refuse(error instanceof Unusable ? error.message : `The files could not be checked: ${error.message}`);
  }
}

async function takeKeyFiles(sources) {
  let keys = "";
  try {
    for (const source of sources) {
      for await (const text of textOf(source)) {
        if ((keys += text).length > MAX_KEY_FILE) return refuse("A file of keys may have up to 64 KiB.");
      }
      keys += "\n";
    }
    byId("keys").value = keys.trim();
    enter("empty");
  } catch (error) {
    refuse(`The key file could not be read. ${error.message}`);
  }
}

async function takeDropped(dropped) {
  const sources = await droppedSources(dropped);
  if (!sources.length) return refuse("The folder is empty.");
  // A key inside a folder or zip is never taken, because an export cannot vouch for its own key.
  const keyFiles = sources.filter(({ name, isPacked }) => !isPacked && name.endsWith(".pub"));
  addSources(sources.filter((source) => !keyFiles.includes(source)));
  if (keyFiles.length) await takeKeyFiles(keyFiles);
  if (document.body.dataset.state === "empty" && chosenSources.size && byId("keys").value.trim()) await verify();
}

// Empties the input, so that choosing the same file again is a change too.
function takenFrom(input) {
  const sources = [...input.files].map((file) => sourceOf(file));
  input.value = "";
  return sources;
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  verify();
});
for (const id of ["file", "folder"]) byId(id).addEventListener("change", ({ target }) => addSources(takenFrom(target)));
for (const id of ["keys", "witnesses", "quorum", "strict"]) byId(id).addEventListener("input", () => enter("empty"));
byId("clear").addEventListener("click", () => {
  chosenSources.clear();
  listChosen();
  byId("file").focus();
});
byId("key-file").addEventListener("change", ({ target }) => target.files.length && takeKeyFiles(takenFrom(target)));
byId("cancel").addEventListener("click", () => refuse("You stopped the check before its end."));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  takeDropped(event.dataTransfer).catch((error) => refuse(error.message));
});
enter("empty");
