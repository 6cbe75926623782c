// What a finished audit found, and its report.

import { h } from "../common/dom.js";
import { named } from "../common/words.js";
import { href, path, roundHref } from "./addresses.js";
import { returnChart } from "./chart.js";
import { downloadButton, save, saveButton } from "./downloads.js";
import { badge, byCurrency, count, time, yesOrNo } from "./format.js";
import { actions, code, facts, grid, link, pagedHere, section } from "./parts.js";

// A stream is named deployment/operator/epoch/stream. A finding about the whole operator lacks the last part.
function place({ stream, seq, round }) {
  const [kind, table] = (stream ?? "").split("/").slice(3);
  if (!kind) return "The whole log";
  const events = table ? path`/tables/${table}/events` : path`/${kind}/events`;
  return h("span", { class: "places" },
    link(href(events, { seq }), table ? `Table ${table}` : named(kind), seq != null && `, event ${count(seq)}`),
    table && round && link(roundHref(table, round, { step: seq }), `Replay round ${count(round)}`));
}

const difference = ({ expected, recorded }) =>
  (expected != null || recorded != null) &&
  h("details", {}, h("summary", {}, "Expected and recorded"),
    facts([["Expected", code(JSON.stringify(expected)), "wide"], ["Recorded", code(JSON.stringify(recorded)), "wide"]]));

const COVERAGE = {
  whole: "Whole: a manifest and all of its streams",
  period: "A period, under a manifest",
  partial: "Partial: not the whole operator",
};

const findings = (rows, money) => grid("Findings", [
  ["Finding", (row) => code(row.code), "tight"],
  ["What is wrong", (row) => [row.message, difference(row)], "wide"],
  ["Where", place],
  ["Signed by the house", (row) => yesOrNo(row.attributable)],
  ["At stake", (row) => byCurrency(row.at_stake, money), "number"],
], rows, "No findings: everything that was checked follows from the log.");

const unchecked = (rows, money) => grid("Left unchecked", [
  ["Gap", (row) => code(row.code), "tight"],
  ["Why", (row) => row.message, "wide"],
  ["Where", place],
  ["Routine", (row) => yesOrNo(row.routine)],
  ["At stake", (row) => byCurrency(row.at_stake, money), "number"],
], rows, "Nothing was left unchecked.");

const voids = (rows, money) => grid("Voids", [
  ["Round", place],
  ["Reason", (row) => h("bdi", {}, row.reason), "wide"],
  ["Staked", (row) => byCurrency(row.staked, money), "number"],
  ["Would have paid", (row) => (row.winner ? byCurrency(row.would_have_paid, money) : "Not yet known"), "number"],
], rows, "No round was voided in this period.");

const totals = (rows, money, covered) => grid("Totals", [
  ["Currency", (row) => row.currency],
  ["Bets", (row) => count(row.bets), "number"],
  ...["staked", "paid", "house_result", "deposited", "withdrawn", "adjusted"].map((name) =>
    [named(name), (row) => money(row[name], row.currency), "number"]),
], rows, covered === false ? "This period is not covered." : "No money moved in this period.");

export async function auditResult(context, { audit, result, report: note, requested_at }) {
  const { api, query, money } = context;
  const source = path`/audits/${audit}/report`;
  const report = await api.get(source);
  const name = `audit-${audit.slice(0, 8)}`;
  const listed = report.voids.rounds.toReversed();
  return [
    facts([
      result.coverage && ["Coverage", COVERAGE[result.coverage], "wide"],
      result.operator && ["Operator", result.operator],
      result.to != null && ["Log checked", [time(result.from), " until ", time(result.to)]],
      result.verifier && ["Verifier", result.verifier],
      ["Requested", time(requested_at)],
      ...["events", "shoes", "rounds", "cards", "bets"].map((what) => [named(what), count(result.checked[what])]),
      (report.start ?? report.end) != null && ["Report's period", [time(report.start), " until ", time(report.end)]],
      report.covered === false && ["Not covered", "The log does not cover all of the report's period, so its figures may be incomplete.", "wide"],
      report.player_id && ["Report's player", report.player_id],
      result.sandbox && ["Sandbox", "Some tables' cards are public, so their fairness is not shown.", "wide"],
    ]),
    actions(
      ["html", "csv", "json"].map((format) =>
        downloadButton(context, `Report as ${format.toUpperCase()}`, `${name}.${format}`, source, { format })),
      saveButton("Signed result", () => save(`${context.me.operator}-${name}.note`, [note]))),
    section(`Findings (${count(result.findings.length)})`, pagedHere("findings", result.findings, query.findings, (rows) => findings(rows, money))),
    report.alerts.length > 0 && section("Alerts", report.alerts.map((alert) => h("p", {}, badge("alert", "bad"), " ", alert))),
    section("Actual against exact return", returnChart(report.spots, money)),
    section("Totals", totals(report.totals, money, report.covered)),
    section(`Voids (${count(report.voids.count)})`,
      listed.length < report.voids.count && h("p", { class: "muted" }, `The report lists the first ${count(listed.length)}.`),
      pagedHere("voids", listed, query.voids, (rows) => voids(rows, money))),
    result.cancellations && section(`Cancelled bets (${count(result.cancellations.count)})`, facts([
      ["Would have paid", byCurrency(result.cancellations.would_have_paid, money)],
      ["In the whole log", result.cancellations.suspicious ? badge("suspicious", "bad") : badge("not suspicious", "good")],
    ])),
    section("Left unchecked", pagedHere("gaps", result.unchecked, query.gaps, (rows) => unchecked(rows, money))),
    result.cannot_prove && section("What no log can show", h("ul", {}, result.cannot_prove.map(({ message }) => h("li", {}, message)))),
  ];
}
