// The system's own record: the digest of the running program, and incidents.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { href } from "../addresses.js";
import { badge, counted, duration, NONE, time } from "../format.js";
import { choice, form } from "../forms.js";
import { namesOf } from "../keys.js";
import { actions, code, cursorTurns, facts, grid, heading, hint, notice, PAGE, paged, section } from "../parts.js";
import { periodAlert, periodFields, periodIn, withPeriod } from "../periods.js";

const CAUSES = {
  unknown_key: "with an unknown key",
  bad_signature: "with a wrong signature",
  unreachable: "It could not be reached",
  restarted: "It was restarted",
  replicas_missing: "Its replicas were missing",
  memory_full: "Its memory was full",
};

const digest = (text) => (text ? code(text) : "A file cannot be read");
const lasted = ({ at, until }) => `for up to ${duration(until - at)}`;
const checked = ({ process }) => (process === "api" ? "An API process" : "A worker");

// For each kind: its title, and what happened.
const KINDS = {
  failed_sign_in: ["Failed sign-in", ({ count, reason, key_id: key, address }, nameOf) =>
    `${counted(count, "attempt")} ${key ? `with the ended key of ${nameOf(key)}` : CAUSES[reason] ?? named(reason)}, from ${address ?? "other addresses"}.`],
  store_outage: ["Outage of the store", (incident) => `${CAUSES[incident.reason] ?? named(incident.reason)}. It took no bets ${lasted(incident)}.`],
  workers_outage: ["Outage of the workers", (incident) => `No worker ran ${lasted(incident)}.`],
  clock_change: ["Change of the clock", ({ step_ms: step }) => `The store's clock jumped ${step < 0 ? "back" : "forward"} by ${duration(Math.abs(step))}.`],
  program_check: ["Check of the program", (incident) => `${checked(incident)} has the expected files.`],
  program_mismatch: ["Program changed", (incident) => [`${checked(incident)} has `, digest(incident.digest), ", but expects ", digest(incident.expected), "."]],
};

const verdict = ({ matches, at }) => [matches ? badge("as expected", "good") : badge("the files differ", "bad"), " ", time(at)];

const programSection = ({ refresh }, program) => section("The running program",
  facts([
    ["Version", program.version],
    ["Started", time(program.started_at)],
    ["This check", verdict(program)],
    ["The workers' daily check", program.last_check ? verdict(program.last_check) : "None is on record"],
    ["Digest", digest(program.digest), "wide"],
    !program.matches && ["Expected", digest(program.expected), "wide"],
  ]),
  hint("The program reports this about itself. For evidence, work the digest out on the server, or from the release."),
  actions(h("button", { type: "button", "aria-label": "Check again", onclick: () => refresh() }, "Check again")));

async function incidentList(context, period) {
  const { api, query } = context;
  const { incidents, next, incomplete } = await api.get("/incidents", { kind: query.kind, ...period, after: query.after, limit: PAGE });
  const nameOf = await namesOf(context, incidents.map((each) => each.key_id));
  return [
    incomplete && notice("A part of the store did not answer, so only your own failed sign-ins are listed."),
    paged("incidents", grid("Incidents", [
      ["From", ({ at }) => time(at)],
      ["Until", ({ until }) => time(until)],
      ["What", ({ kind }) => h("b", {}, KINDS[kind]?.[0] ?? named(kind))],
      ["Details", (incident) => KINDS[incident.kind]?.[1](incident, nameOf) ?? NONE, "long"],
    ], incidents, "Nothing is on record."), cursorTurns(query, next)),
  ];
}

export async function systemView(context) {
  const period = periodIn(context.query);
  const [program, list] = await Promise.all([context.api.get("/program"), periodAlert(period) ?? incidentList(context, period)]);
  const kinds = [["", "All"], ...Object.entries(KINDS).map(([kind, [title]]) => [kind, title])];
  return [
    heading([], "System"),
    programSection(context, program),
    section("Incidents",
      hint("This record is kept outside the log, and is not signed."),
      form("Show", [choice("Kind", "kind", kinds, context.query.kind), periodFields(period)], (values) => location.assign(href("/system", withPeriod(values)))),
      list),
  ];
}
