// Every open table as it is now, and what needs a person.

import { h } from "../../common/dom.js";
import { openTableButton } from "../actions/tables.js";
import { pauseButton, playButton, voidButton } from "../actions/play.js";
import { href, playerHref, roundHref, tableHref } from "../addresses.js";
import { badge, byCurrency, count, counted, duration, errorText, NONE, tableStatus, time } from "../format.js";
import { poll, update } from "../live.js";
import { sum } from "../money.js";
import { actions, grid, heading, hint, link, section, tiles } from "../parts.js";

const POLL_MS = 2000;
const PLAYERS_NAMED = 3;
const PHASES = { open: "Betting", closed: "Dealing", over: "Over" };

const ALERTS = {
  stakes_standing: ({ table, round, since, count: bets }, now) =>
    [`${counted(bets, "bet has", "bets have")} stood unpaid for up to ${duration(now - since)} at table ${table}, round ${count(round)}.`, tableHref(table), "Go to the table"],
  return_drift: ({ table, currency }) => [`Table ${table}'s recent return in ${currency} is far from the exact one.`, href("/audits", { table }), "Audit the table"],
  transfers_stuck: (alert) => [`${counted(alert.count, "transfer to the wallet is", "transfers to the wallet are")} stuck.`, href("/deliveries"), "See the transfers"],
  transfers_failing: (alert) => [`${counted(alert.count, "transfer to the wallet keeps", "transfers to the wallet keep")} failing.`, href("/deliveries"), "See the transfers"],
  adjustments_owed: (alert) => [`${counted(alert.count, "adjustment has", "adjustments have")} yet to be made at the wallet.`, href("/deliveries"), "See what is owed"],
  webhooks_failing: (alert) => [`${counted(alert.count, "webhook delivery is", "webhook deliveries are")} failing.`, href("/deliveries"), "See the webhooks"],
  approvals_waiting: (alert) => [`${counted(alert.count, "request waits", "requests wait")} for a second admin.`, href("/approvals"), "See the requests"],
};

function alertLine(alert, now) {
  const [words, to, label] = ALERTS[alert.kind]?.(alert, now) ?? [badge(alert.kind)];
  return h("li", { class: "notice bad" }, words, " ", to && link(to, label));
}

function roundCell({ id, solo, round, phase, closes_at: closesAt }, now) {
  if (solo || !round) return solo ? "Solo game" : NONE;
  const left = phase === "open" && closesAt > now && `, ${Math.ceil((closesAt - now) / 1000)}\u00a0s`;
  return [link(roundHref(id, round), `Round ${count(round)}`), h("div", { class: "muted" }, PHASES[phase], left)];
}

function playersCell({ players, player_count: all, seated }) {
  const some = players.slice(0, PLAYERS_NAMED).map((id, index) => [index > 0 && ", ", link(playerHref(id), id)]);
  return [all ? some : NONE, all > PLAYERS_NAMED && ` and ${count(all - PLAYERS_NAMED)} more`, seated != null && h("div", { class: "muted" }, `${count(seated)} seated`)];
}

function board(context, { at, suspended, tables, alerts }, trouble) {
  const { money, may } = context;
  function amounts(what, some) {
    const stakes = Map.groupBy(some.flatMap((table) => Object.entries(table.stakes)), ([currency]) => currency);
    return byCurrency(Object.fromEntries(stakes), (list, currency) => money(sum(list.map(([, each]) => each[what])), currency));
  }
  return h("div", {},
    actions(openTableButton(context), playButton(context, suspended),
      h("span", { class: trouble ? "wrong end" : "muted end" }, trouble ? `✕ ${errorText(trouble)} This is the floor at ` : "● Live, at ", time(at))),
    h("ul", { class: "alerts", "aria-label": "Alerts" },
      suspended && h("li", { class: "notice bad" }, h("b", {}, "All play is stopped."), " Every bet is refused, and no round opens."),
      alerts.map((alert) => alertLine(alert, at))),
    tiles([
      ["Tables", count(tables.length)],
      ["Players at tables", count(tables.reduce((all, table) => all + table.player_count, 0))],
      ["Staked now", amounts("staked", tables)],
      ["Exposure", amounts("exposure", tables)],
    ]),
    section("Tables", grid("Floor", [
      ["Table", ({ id, name }) => [link(tableHref(id), name), name !== id && h("div", { class: "muted" }, id)]],
      ["Status", ({ status }) => (suspended && status === "active" ? badge("stopped", "warn") : tableStatus(status))],
      ["Round", (table) => roundCell(table, at)],
      ["Players", playersCell],
      ["Staked", (table) => amounts("staked", [table]), "number"],
      ["Exposure", (table) => amounts("exposure", [table]), "number"],
      ["Oldest stake", ({ standing_since: since }) => (since ? duration(at - since) : NONE), "number"],
      may("admin") && ["Actions", (table) =>
        actions(pauseButton(context, table, table.id), table.phase === "open" && voidButton(context, table.id, "void", table.id)), "buttons"],
    ], tables, "No table is open.")),
    hint("Exposure is what the house would lose on the worst coup for the bets that are placed."));
}

export async function floorView(context) {
  let floor = await context.api.get("/floor");
  const shown = board(context, floor);
  poll(context, POLL_MS,
    async () => update(shown, board(context, (floor = await context.api.get("/floor")))),
    (error) => update(shown, board(context, floor, error)));
  return [heading([], "Floor"), shown];
}
