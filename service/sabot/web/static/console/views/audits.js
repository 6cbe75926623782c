// Starts an audit, and lists those that are kept.

import { newKey } from "../../common/api.js";
import { href, path } from "../addresses.js";
import { badge, count, time } from "../format.js";
import { field, form, tableField } from "../forms.js";
import { grid, heading, hint, link, pagedHere, section } from "../parts.js";
import { periodFields, withPeriod } from "../periods.js";
import { allTables } from "./tables.js";

export const auditStanding = ({ status, verdict }) =>
  verdict === "pass" ? badge("passed", "good")
  : verdict ? badge("discrepancies found", "bad")
  : status === "failed" ? badge("could not finish", "bad")
  : badge(status);

export const scopeOf = ({ table, player_id: player }) => [table ? `Table ${table}` : "All tables", player && `player ${player}`].filter(Boolean).join(", ");

export const periodOf = ({ from, to }) =>
  from == null && to == null ? "The whole log" : [from == null ? "The start" : time(from), " until ", to == null ? "the end" : time(to)];

export async function startAudit({ api, signal }, request, say) {
  const { audit } = await api.post("/audits", request, newKey(), (error) => {
    signal.throwIfAborted();
    say(`Trying again: ${error.message}`);
  });
  if (!signal.aborted) location.assign(href(path`/audits/${audit}`));
}

export async function auditsView(context) {
  const { api, query } = context;
  const [{ audits }, tables] = await Promise.all([api.get("/audits"), allTables(context)]);
  return [
    heading([], "Audits"),
    section("Start an audit",
      hint("It replays the whole log, one table's, or one period. A player narrows only its report."),
      form("Start audit", [
        tableField("Table", tables, { placeholder: "All tables", size: 12, value: query.table }),
        field("Player id", "player_id", { placeholder: "All players", size: 12 }),
        periodFields(),
      ], (values, say) => startAudit(context, withPeriod(values), say))),
    section("Earlier audits", pagedHere("audits", audits.reverse(), query.audits, (rows) => grid("Audits", [
      ["Requested", (audit) => link(href(path`/audits/${audit.audit}`), time(audit.requested_at))],
      ["Result", auditStanding],
      ["Scope", scopeOf],
      ["Period", periodOf],
      ["Events checked", (audit) => count(audit.events_checked), "number"],
    ], rows, "No audit has been run yet."))),
  ];
}
