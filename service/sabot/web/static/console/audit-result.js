// What a finished audit found, and its report.

import { h } from "../common/dom.js";
import { named } from "../common/words.js";
import { href, path, roundHref } from "./addresses.js";
import { returnChart } from "./chart.js";
import { download, downloadButton, save, saveButton } from "./downloads.js";
import { badge, byCurrency, count, time, yesOrNo } from "./format.js";
import { choice, form } from "./forms.js";
import { otherSums } from "./money.js";
import { actions, code, facts, grid, hint, link, pagedHere, section } from "./parts.js";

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

// Voids, or shoes that were ended early. Each is priced on the coup that was not dealt.
const withheld = ({ query, money }, title, name, { count: all, rounds }, whenEmpty) => section(`${title} (${count(all)})`,
  rounds.length < all && hint(`The report lists the first ${count(rounds.length)}.`),
  pagedHere(name, rounds.toReversed(), query[name], (rows) => grid(title, [
    ["Round", place],
    ["Reason", (row) => h("bdi", {}, row.reason), "wide"],
    ["Staked", (row) => byCurrency(row.staked, money), "number"],
    ["Would have paid", (row) => (row.winner ? byCurrency(row.would_have_paid, money) : "Not yet known"), "number"],
  ], rows, whenEmpty)));

const totals = ({ me, money }, rows, covered, isOneTable) => grid("Totals", [
  ["Currency", (row) => row.currency],
  ["Bets", (row) => count(row.bets), "number"],
  ...["staked", "paid", "house_result", ...(isOneTable ? [] : otherSums(me))].map((name) =>
    [named(name), (row) => money(row[name], row.currency), "number"]),
], rows, covered === false ? "This period is not covered." : "No money moved in this period.");

function reportFiles(context, audit, sections, note) {
  const [source, name] = [path`/audits/${audit}/report`, `audit-${audit.slice(0, 8)}`];
  const file = (label, format) => downloadButton(context, label, `${name}.${format}`, source, { format });
  const saveSection = ({ part }) => void download(context, `${name}-${part}.csv`, source, { format: "csv", section: part });
  return [
    actions(file("Workbook", "xlsx"), ["html", "csv", "json"].map((format) => file(`Report as ${format.toUpperCase()}`, format)),
      saveButton("Signed result", () => save(`${context.me.operator}-${name}.note`, [note]))),
    form("Download the section", choice("One section as CSV", "part", sections.map((each) => [each.name, each.title])), saveSection),
  ];
}

export async function auditResult(context, { audit, table, result, report: note }) {
  const { api, query, money } = context;
  const report = await api.get(path`/audits/${audit}/report`);
  return [
    facts([
      result.coverage && ["Coverage", COVERAGE[result.coverage], "wide"],
      result.to != null && ["Log checked", [time(result.from), " until ", time(result.to)]],
      result.verifier && ["Verifier", result.verifier],
      ...["events", "shoes", "rounds", "cards", "bets"].map((what) => [named(what), count(result.checked[what])]),
      report.covered === false && ["Not covered", "The log does not cover all of the report's period, so its figures may be incomplete.", "wide"],
      report.signer && ["Signed with", code(report.signer), "wide"],
      result.sandbox && ["Sandbox", "Some tables' cards are public, so their fairness is not shown.", "wide"],
    ]),
    section("Report", reportFiles(context, audit, report.sections, note)),
    section(`Findings (${count(result.findings.length)})`, pagedHere("findings", result.findings, query.findings, (rows) => findings(rows, money))),
    report.alerts.length > 0 && section("Alerts", report.alerts.map((alert) => h("p", {}, badge("alert", "bad"), " ", alert))),
    section("Actual against exact return", returnChart(report.spots, money)),
    section("Totals", totals(context, report.totals, report.covered, Boolean(table))),
    withheld(context, "Voids", "voids", report.voids, "No round was voided in this period."),
    report.early_ends?.count > 0 && withheld(context, "Shoes ended early", "ends", report.early_ends),
    result.cancellations && section(`Cancelled bets (${count(result.cancellations.count)})`, facts([
      ["Would have paid", byCurrency(result.cancellations.would_have_paid, money)],
      ["In the whole log", result.cancellations.suspicious ? badge("suspicious", "bad") : badge("not suspicious", "good")],
    ])),
    section("Left unchecked", pagedHere("gaps", result.unchecked, query.gaps, (rows) => unchecked(rows, money))),
    result.cannot_prove && section("What no log can show", h("ul", {}, result.cannot_prove.map(({ message }) => h("li", {}, message)))),
  ];
}
