// One audit: its progress while it runs, and then its result.

import { h, show } from "../../common/dom.js";
import { href, path } from "../addresses.js";
import { auditResult } from "../audit-result.js";
import { count, time } from "../format.js";
import { poll } from "../live.js";
import { empty, facts, heading, link, ownTelling } from "../parts.js";
import { auditStanding, periodOf, scopeOf } from "./audits.js";

const POLL_MS = 500;

const isOver = ({ status }) => status === "done" || status === "failed";

export async function auditView(context, id) {
  const read = () => context.api.get(path`/audits/${id}`);
  const standing = h("span", { role: "status" });
  const bar = h("progress", { "aria-label": "Events checked" });
  const words = h("p", {});
  const body = h("div", {}, h("div", { class: "state" }, bar, words));

  async function draw(audit) {
    const { status, events_checked: checked, events_total: total } = audit;
    if (status === "done") show(body, await auditResult(context, audit));
    else if (status === "failed") show(body, empty("The audit stopped before it had a result. ", link(href("/audits"), "Start another"), "."));
    else {
      if (total) Object.assign(bar, { max: total, value: checked });
      show(words, total ? `${count(checked)} of ${count(total)} events checked` : status === "queued" ? "Waiting for a worker…" : "Starting…");
    }
    // Update the status only when it changes, because a screen reader announces every update.
    if (standing.dataset.status !== status) show(standing, auditStanding(audit)).dataset.status = status;
    return isOver(audit);
  }

  const audit = await read();
  if (!(await draw(audit))) poll(context, POLL_MS, async () => draw(await read()), (error) => show(words, `Trying again: ${error.message}`));
  return [
    heading([["Audits", href("/audits")]], audit.table ? `Audit of table ${audit.table}` : "Audit of all tables", standing),
    ownTelling("This audit is the house checking itself."),
    facts([["Operator", context.me.operator], ["Scope", scopeOf(audit)], ["Period", periodOf(audit)], ["Requested", time(audit.requested_at)]]),
    body,
  ];
}
