// Every change: who made it, why, and the values before and after.

import { h } from "../../common/dom.js";
import { eventHref, href, path, playerHref, tableHref } from "../addresses.js";
import { playerLink } from "../bets.js";
import { badge, NONE, time } from "../format.js";
import { choice, field, form } from "../forms.js";
import { keyName, namesOf } from "../keys.js";
import { whenCounted } from "../live.js";
import { cursorTurns, grid, heading, link, PAGE, paged, quoted } from "../parts.js";
import { periodAlert, periodFields, periodIn, withPeriod } from "../periods.js";
import { changesIn, titleOf } from "../settings/entries.js";

const KINDS = [["", "Everything"], ["table", "A table"], ["player", "A player"], ["key", "A key"], ["currency", "A currency"], ["house", "The house"]];

const subjectOf = (entry) => entry.subject.split(" ");

// What a grant brought about. It is by the admin who granted, but has the reason of the one who asked.
const isEffect = ({ approval, type }) => approval && !/^approval_|_requested$/.test(type);

const eventLink = ({ stream, seq, at }) =>
  link(stream.startsWith("table/") ? eventHref(stream.slice("table/".length), seq) : href(path`/${stream}/events`, { seq }), time(at));

const changeLine = ([what, before, after]) =>
  h("li", {}, h("span", { class: "muted" }, `${what}: `),
    before !== NONE && [h("span", { class: "before" }, before), h("span", { "aria-hidden": "true" }, " → "), h("span", { class: "unseen" }, " became ")], after);

export async function journalGrid(context, entries) {
  const idsOf = (isWanted) => [...new Set(entries.filter(isWanted).map((entry) => subjectOf(entry)[1]))];
  const [nameOf, tables] = await Promise.all([
    namesOf(context, idsOf((entry) => subjectOf(entry)[0] === "key")),
    Promise.all(idsOf(({ type }) => type === "table_reconfigured").map((id) => context.api.get(path`/tables/${id}`))),
  ]);
  function about(entry) {
    const [kind, id] = subjectOf(entry);
    // A decision has the values of its request.
    if (kind === "approval") return entry.after.player_id && playerLink(entry.after);
    if (kind === "table") return link(tableHref(id), `Table ${id}`);
    return kind === "player" ? link(playerHref(id), `Player ${id}`) : kind === "key" ? nameOf(id) : id;
  }
  const changes = (entry) => changesIn(entry, tables.find(({ id }) => id === subjectOf(entry)[1])?.currency, context.money);
  return grid("Journal", [
    ["When", eventLink],
    ["What", (entry) => [h("b", {}, titleOf(entry)), h("div", { class: "marks" }, about(entry), isEffect(entry) && badge("two admins"))]],
    ["Before and after", (entry) => h("ul", { class: "changes" }, changes(entry).map(changeLine)), "long"],
    ["Who and why", (entry) => [keyName(entry.by, entry.by_name), isEffect(entry) && " granted a request", h("div", { class: "muted" }, entry.reason ? quoted(entry.reason) : "No reason given")], "long"],
  ], entries, "Nothing was changed.");
}

export async function journalView(context) {
  const { api, query } = context;
  const period = periodIn(query);
  function narrow(values) {
    const needsId = Boolean(values.kind) && values.kind !== "house";
    if (needsId !== Boolean(values.id)) throw new Error(needsId ? `Give the id of the ${values.kind}.` : "Say what the id is of.");
    location.assign(href("/journal", withPeriod(values)));
  }
  async function list() {
    const subject = [query.kind, query.id].filter(Boolean).join(" ");
    const { entries, next } = await api.get("/journal", { subject, ...period, after: query.after, limit: PAGE });
    return paged("changes", await journalGrid(context, entries), cursorTurns(query, next));
  }
  return [
    heading([], "Journal"),
    form("Show", [choice("Changes to", "kind", KINDS, query.kind), field("Its id", "id", { value: query.id, size: 16 }), periodFields(period)], narrow),
    periodAlert(period) ?? await whenCounted(context, list),
  ];
}
