// Starts an audit, and lists those that are kept.

import { newKey } from "../../common/api.js";
import { h } from "../../common/dom.js";
import { href, path } from "../addresses.js";
import { badge, count, time } from "../format.js";
import { field, form, periodFields, tableField } from "../forms.js";
import { grid, heading, link, pagedHere, section } from "../parts.js";

export const auditStanding = ({ status, verdict }) =>
  verdict === "pass" ? badge("passed", "good")
  : verdict ? badge("discrepancies found", "bad")
  : status === "failed" ? badge("could not finish", "bad")
  : badge(status);

export async function auditsView({ api, query, signal }) {
  const [{ audits }, { tables }] = await Promise.all([api.get("/audits"), api.get("/tables")]);
  async function start(request, say) {
    const { audit } = await api.post("/audits", request, newKey(), (error) => {
      signal.throwIfAborted();
      say(`Trying again: ${error.message}`);
    });
    if (!signal.aborted) location.assign(href(path`/audits/${audit}`));
  }
  return [
    heading([], "Audits"),
    section("Start an audit",
      h("p", { class: "muted" }, "It replays the whole log, one table's, or one period. A player narrows only its report."),
      form("Start audit", [
        tableField("Table", "tables", tables, { placeholder: "All tables" }),
        field("Player id", "player_id", { placeholder: "All players" }),
        periodFields(),
      ], start)),
    section("Earlier audits", pagedHere("audits", audits.reverse(), query.audits, (rows) => grid("Audits", [
      ["Requested", (audit) => link(href(path`/audits/${audit.audit}`), time(audit.requested_at))],
      ["Result", auditStanding],
      ["Table", (audit) => audit.table ?? "All tables"],
      ["Events checked", (audit) => count(audit.events_checked), "number"],
    ], rows, "No audit has been run yet."))),
  ];
}
