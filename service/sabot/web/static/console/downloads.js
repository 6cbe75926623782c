// Downloads. A link cannot carry the API key, so each file is fetched first and then handed to the browser.

import { h } from "../common/dom.js";
import { caughtUp } from "./client.js";
import { wrong } from "./forms.js";
import { trayMessage } from "./tray.js";

const KEPT_MS = 60000;

const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

export function save(name, parts) {
  // No media type of its own. Otherwise an HTML report that is opened in a tab would run as a page of this origin.
  const url = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEPT_MS);
}

async function readBody(response, say) {
  const [reader, parts, total] = [response.body.getReader(), [], Number(response.headers.get("Content-Length"))];
  for (let bytes = 0; ; ) {
    const { done, value } = await reader.read().catch(() => Promise.reject(new Error("The download broke off.")));
    if (done) return parts;
    parts.push(value);
    bytes += value.length;
    // A screen reader would announce every figure.
    say(h("span", { "aria-hidden": "true" }, size(bytes), total >= bytes ? ` of ${size(total)}` : " so far"));
  }
}

const underWay = new Set();

// The file is called `name` after its operator, unless the server gives a name that has the operator.
export async function download({ api, me, signedIn }, name, path, query) {
  const [url, ownName] = [api.url(path, query), `${me.operator}-${name}`];
  if (underWay.has(url)) return;
  underWay.add(url);
  const [message, cancelled] = [trayMessage("download"), new AbortController()];
  // No time limit: an export may be long.
  const signal = AbortSignal.any([signedIn, cancelled.signal]);
  const say = (words) => message.say([h("progress", { "aria-label": "Downloading" }), h("b", {}, ownName), words], "Cancel", () => cancelled.abort());
  try {
    say("Waiting for the server…");
    const response = await caughtUp(() => api.send(path, { query, signal }), signal, say);
    const [, given] = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition")) ?? [];
    save(given?.startsWith(me.operator) ? given : ownName, await readBody(response, say));
    message.remove();
  } catch (error) {
    if (signal.aborted) message.remove();
    else message.say([h("b", {}, ownName), wrong(error)]);
  }
  underWay.delete(url);
}

export const saveButton = (label, onclick) => h("button", { type: "button", onclick }, h("span", { "aria-hidden": "true" }, "↓ "), label);

export const downloadButton = (context, label, ...what) => saveButton(label, () => download(context, ...what));
