// Revenue over some of the operator's days, and what was held for players at their end.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { hereWith, href, playerHref, tableHref, wholeOr } from "../addresses.js";
import { downloadButton } from "../downloads.js";
import { count, NONE, time } from "../format.js";
import { choice, field, form, tableField, wrong } from "../forms.js";
import { whenCounted } from "../live.js";
import { otherSums } from "../money.js";
import { actions, empty, facts, grid, heading, hint, link, linkButton, paged, section, slimGrid, tiles } from "../parts.js";
import { daysBetween, daysLater, instantOf, monthStart, operatorZone, wallTime } from "../zones.js";
import { startAudit } from "./audits.js";
import { allTables } from "./tables.js";

const ROWS = 100;
const MOST_DAYS = 400;
const GROUPINGS = [["day", "Day"], ["table", "Table"], ["player_id", "Player"], ["day,table", "Day and table"], ["day,player_id", "Day and player"], ["table,player_id", "Table and player"]];

function checkDays({ first, last }) {
  const days = [first, last].every((day) => /^\d{4}-\d\d-\d\d$/.test(day)) ? daysBetween(first, last) + 1 : NaN;
  if (isNaN(days)) throw new Error("Give a first and a last day.");
  if (days < 1) throw new Error("The first day is after the last.");
  if (days > MOST_DAYS) throw new Error(`Choose at most ${MOST_DAYS} days.`);
}

function summary({ me, money }, total, isOneTable) {
  const amount = (name) => money(total[name], total.currency);
  const cashier = otherSums(me, isOneTable);
  return section(`In ${total.currency}`,
    tiles(["house_result", "staked", "paid", "commission"].map((name) => [named(name), amount(name)])),
    h("div", { class: "pair" },
      slimGrid(`Bets in ${total.currency}`, [["Bets", ([what]) => what], ["Number", ([, bets]) => count(total[bets]), "number"], ["Stakes", ([, , stakes]) => amount(stakes), "number"]], [
        ["Settled", "bets", "staked"], ["Cancelled", "cancelled", "cancelled_stakes"], ["Voided", "voided", "voided_stakes"], ["Still open", "open", "open_stakes"],
        [h("b", {}, "All that were placed"), "placed", "placed_stakes"],
      ]),
      cashier.length > 0 && slimGrid(`Other money in ${total.currency}`, [["Other money", named], ["Amount", amount, "number"]], cashier)));
}

function rowGrid({ me, money }, rows, by, isOneTable) {
  const amounts = ["staked", "paid", "house_result", "commission", ...otherSums(me, isOneTable)];
  return h("div", { class: "figures", tabindex: 0, role: "region", "aria-label": "Rows of revenue" }, slimGrid("Revenue", [
    by.includes("day") && ["Day", ({ day }) => h("time", {}, day)],
    by.includes("table") && ["Table", ({ table }) => (table ? link(tableHref(table), table) : "Cashier")],
    by.includes("player_id") && ["Player", ({ player_id: id }) => (id ? link(playerHref(id), id) : NONE)],
    ["Currency", (row) => row.currency],
    ...[["Settled", "bets"], ["Cancelled", "cancelled"], ["Voided", "voided"], ["Open", "open"]].map(([title, name]) => [title, (row) => count(row[name]), "number"]),
    ...amounts.map((name) => [named(name), (row) => money.figure(row[name], row.currency), "number"]),
  ], rows));
}

const heldGrid = ({ me, money }, held) => grid("Held for players", [
  ["Currency", (row) => row.currency],
  ...[me.has_wallet ? "owed_to_wallet" : "balances", "in_play", "total"].map((name) => [named(name), (row) => money(row[name], row.currency), "number"]),
], held, "Nothing was held.");

async function statement(context, { first, last, by, table, player_id }) {
  const { api, me, query } = context;
  const [asked, after] = [{ from: first, to: daysLater(last, 1), by, table, player_id }, wholeOr(query.after, 0)];
  const { time_zone, made_at, rows, totals, held, next } = await api.get("/revenue", { ...asked, after, limit: ROWS });
  const scope = [table && `table ${table}`, player_id && `player ${player_id}`].filter(Boolean).join(", ");
  const file = (label, format, part) =>
    downloadButton(context, label, `revenue-${first}-${last}${part ? `-${part}` : ""}.${format}`, "/revenue", { ...asked, format, section: part });
  const turns = [after > 0 && ["Previous", { after: Math.max(0, after - ROWS) || null }], next != null && ["Next", { after: next }]];
  const [from, to] = [asked.from, asked.to].map((day) => instantOf(`${day}T00:00`, operatorZone()));
  return [
    facts([["Operator", me.operator], ["Scope", scope ? `Only ${scope}` : "The whole operator"], ["Days", `${first} to ${last}, in ${time_zone}`], ["Made", time(made_at)]]),
    actions(file("Workbook", "xlsx"), file("Rows as CSV", "csv", "rows"), file("Totals as CSV", "csv", "totals"), file("Held money as CSV", "csv", "held")),
    totals.length ? totals.map((total) => summary(context, total, Boolean(table))) : empty("Nothing was staked or moved on these days."),
    rows.length > 0 && section(`By ${GROUPINGS.find(([value]) => value === by)?.[1].toLowerCase() ?? "row"}`,
      paged("rows", rowGrid(context, rows, by.split(","), Boolean(table)), turns),
      hint("A bet counts on the day on which it was placed. Paid includes the stakes. The house result is staked less paid, before adjustments.")),
    section(`Held for players at the end of ${last}`,
      hint("For the whole operator.", me.has_wallet && [" Balances in your own wallet are not in it. ", link(href("/deliveries"), "See what is owed now"), "."]),
      heldGrid(context, held)),
    section("Signed report",
      hint("The figures above are not signed. An audit replays the log for the same days, and signs its result."),
      form("Audit these days", [], (_, say) => startAudit(context, { from, to, table, player_id, time_zone }, say))),
  ];
}

export async function revenueView(context) {
  const today = wallTime(Date.now(), operatorZone()).slice(0, 10);
  const wanted = { first: monthStart(today), last: today, by: "day", ...context.query };
  const day = (label, name) => field(label, name, { type: "date", min: "1974-01-01", max: "2999-12-31", value: wanted[name], required: true });
  const quick = (label, first, last) => linkButton(hereWith({ first, last, after: null }), label);
  const tables = await allTables(context);
  function narrow(values) {
    checkDays(values);
    if (values.table && !tables.some(({ id }) => id === values.table)) throw new Error(`There is no table ${values.table}.`);
    location.assign(href("/revenue", values));
  }
  const top = [
    heading([], "Revenue"),
    h("div", { class: "filters" },
      form("Show", [
        day("First day", "first"), day("Last day", "last"), choice("By", "by", GROUPINGS, wanted.by),
        tableField("Table", tables, { value: wanted.table, placeholder: "All", size: 10 }),
        field("Player id", "player_id", { value: wanted.player_id, placeholder: "All", size: 10 }),
      ], narrow),
      h("div", { class: "jumps" }, quick("Today", today, today), quick("This month", monthStart(today), today),
        quick("Last month", monthStart(today, -1), daysLater(monthStart(today), -1)))),
  ];
  try {
    checkDays(wanted);
  } catch (error) {
    return [top, h("p", { role: "alert" }, wrong(error))];
  }
  return [top, await whenCounted(context, () => statement(context, wanted))];
}
