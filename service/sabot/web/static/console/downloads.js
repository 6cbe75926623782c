// Downloads. A link cannot carry the API key, so each file is fetched first and then handed to the browser.

import { h } from "../common/dom.js";
import { whileBusy } from "./forms.js";

const KEPT_MS = 60000;

export function save(name, blob) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEPT_MS);
}

export async function download({ api, signedIn }, name, path, query) {
  // No time limit: an export may be long.
  const response = await api.send(path, { query, signal: signedIn });
  const blob = await response.blob().catch(() => Promise.reject(new Error("The download broke off.")));
  // Drop the media type. Otherwise an HTML report that is opened in a tab would run as a page of this origin.
  save(name, blob.slice(0, blob.size, "application/octet-stream"));
}

export function downloadButton(context, label, name, path, query) {
  const note = h("span", { class: "note", role: "status" });
  const onclick = () => whileBusy(button, note, "Downloading…", () => download(context, name, path, query));
  const button = h("button", { type: "button", onclick }, h("span", { "aria-hidden": "true" }, "↓ "), label);
  return h("span", { class: "download" }, button, note);
}
