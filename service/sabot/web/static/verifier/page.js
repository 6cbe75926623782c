// The form, and its empty, working, error and finished states.

import { byId, show } from "../common/dom.js";
import { verifyFile } from "./file.js";
import { Unusable } from "./report.js";
import { banner, resultOf } from "./result.js";

const MAX_KEY_FILE = 2 ** 16;

let running = null;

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

async function verify() {
  const [file] = byId("file").files;
  if (!file) return refuse("Choose an export or a coup's proof.");
  enter("working");
  showProgress(0, 0);
  const { signal } = (running = new AbortController());
  try {
    const report = await verifyFile(file, byId("keys").value, { signal, onProgress: showProgress });
    if (!signal.aborted) enter("done", resultOf(report, file.name));
  } catch (error) {
    if (!signal.aborted) refuse(error instanceof Unusable ? error.message : `The file could not be checked: ${error.message}`);
  }
}

async function takeKeyFile(file) {
  if (file.size > MAX_KEY_FILE) return refuse("That is too large for a file of keys.");
  try {
    byId("keys").value = (await file.text()).trim();
    enter("empty");
  } catch (error) {
    refuse(`The key file could not be read: ${error.message}`);
  }
}

async function takeDropped(files) {
  const keyFile = files.find((file) => file.name.endsWith(".pub"));
  const others = files.filter((file) => file !== keyFile);
  if (others.length > 1) return refuse("Drop one export or proof at a time.");
  if (others.length) {
    const chosen = new DataTransfer();
    chosen.items.add(others[0]);
    byId("file").files = chosen.files;
    enter("empty");
  }
  if (keyFile) await takeKeyFile(keyFile);
  if (document.body.dataset.state === "empty" && byId("file").files.length && byId("keys").value.trim()) await verify();
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  verify();
});
byId("file").addEventListener("change", () => enter("empty"));
byId("keys").addEventListener("input", () => enter("empty"));
byId("key-file").addEventListener("change", ({ target }) => target.files.length && takeKeyFile(target.files[0]));
byId("cancel").addEventListener("click", () => refuse("You stopped the check before its end."));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  takeDropped([...event.dataTransfer.files]);
});
enter("empty");
