// One audit: its progress while it runs, and then its result.

import { pause } from "../../common/api.js";
import { h, show } from "../../common/dom.js";
import { path } from "../addresses.js";
import { auditResult } from "../audit-result.js";
import { count } from "../format.js";
import { empty, heading, link, ownTelling } from "../parts.js";
import { auditStanding } from "./audits.js";

const POLL_MS = 500;

const isOver = ({ status }) => status === "done" || status === "failed";

export async function auditView(context, id) {
  const { api, signal } = context;
  const read = () => api.get(path`/audits/${id}`);
  const standing = h("span", { role: "status" });
  const bar = h("progress", { "aria-label": "Events checked" });
  const words = h("p", {});
  const body = h("div", {}, h("div", { class: "state" }, bar, words));

  async function draw(audit) {
    const { status, events_checked: checked, events_total: total } = audit;
    if (status === "done") show(body, await auditResult(context, audit));
    else if (status === "failed") show(body, empty("The audit stopped before it had a result. ", link("#/audits", "Start another"), "."));
    else {
      if (total) Object.assign(bar, { max: total, value: checked });
      show(words, total ? `${count(checked)} of ${count(total)} events checked` : status === "queued" ? "Waiting for a worker…" : "Starting…");
    }
    // Update the status only when it changes, because a screen reader announces every update.
    if (standing.dataset.status !== status) show(standing, auditStanding(audit)).dataset.status = status;
    return isOver(audit);
  }

  async function watch() {
    for (let over = false; !over; ) {
      await pause(POLL_MS);
      if (signal.aborted) return;
      try {
        over = await draw(await read());
      } catch (error) {
        if (!error.isPassing) return context.fail(error);
        show(words, `Trying again: ${error.message}`);
      }
    }
  }

  const audit = await read();
  if (!(await draw(audit))) watch();
  return [
    heading([["Audits", "#/audits"]], audit.table ? `Audit of table ${audit.table}` : "Audit of the whole log", standing),
    ownTelling("This audit is the house checking itself."),
    body,
  ];
}
