// All that a dispute needs to know about one player.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { compensationIn, readPending, upholdButton } from "../actions/adjustments.js";
import { href, path, playerHref, roundHref } from "../addresses.js";
import { adjustmentGrid, betLink, pendingMarks, TRANSACTIONS } from "../bets.js";
import { badge, count, counted, time, wagerLines } from "../format.js";
import { form } from "../forms.js";
import { namesOf } from "../keys.js";
import { whenCounted } from "../live.js";
import { actions, cursorTurns, grid, heading, hint, link, linkButton, notice, PAGE, paged, pagedHere, section, tiles } from "../parts.js";
import { periodAlert, periodFields, periodIn, withPeriod } from "../periods.js";
import { journalGrid } from "./journal.js";
import { protectionMarks, protectionSection } from "./protection.js";

const SHORT_PAGE = 10;
const MOST_TABLES = 50;

function betList(context, { bets, next }, steps, pending, whenEmpty) {
  const { money, may, query } = context;
  function marks({ bet, status, currency }) {
    const own = steps.filter((step) => step.bet === bet);
    const given = compensationIn(own);
    return h("div", { class: "marks" }, badge(status), pendingMarks(pending, bet),
      own.length > 0 && h("b", { class: "compensated" }, given ? `Compensated ${money(given, currency)}` : "Compensation reversed"));
  }
  const list = grid("Bets", [
    ["Placed", (bet) => [time(bet.placed_at), h("div", {}, betLink(bet))], "ids"],
    ["Round", ({ table, round }) => [link(roundHref(table, round), `Round\u00a0${count(round)}`), h("div", { class: "muted" }, table)]],
    ["Wagers", (bet) => wagerLines(bet.wagers, bet.currency, money)],
    ["Payout", (bet) => money(bet.payout, bet.currency), "number"],
    ["Status", marks],
    may("admin") && ["Actions", ({ bet }) => actions(upholdButton(context, bet, bet)), "buttons"],
  ], bets, whenEmpty);
  return paged("bets", list, cursorTurns(query, next));
}

// Newest first. A bet that named no currency was in its table's, unless there is no such table.
async function readRefusals({ api }, id, period) {
  const refusals = await api.all("/refusals", "refusals", { player_id: id, ...period });
  const ids = [...new Set(refusals.reverse().filter((each) => !each.currency).map((each) => each.table))].slice(0, MOST_TABLES);
  const tables = await Promise.all(ids.map((table) => api.get(path`/tables/${table}`).catch(() => null)));
  for (const each of refusals) each.currency ??= tables[ids.indexOf(each.table)]?.currency;
  return refusals;
}

const refusalGrid = (rows, money) => grid("Refused bets", [
  ["When", (row) => time(row.at)],
  ["Why", (row) => named(row.code)],
  ["Round", ({ table, round }) => `${table}, round ${count(round)}`],
  ["Wagers", (row) => wagerLines(row.wagers, row.currency, money)],
], rows, "No bet was refused.");

const signed = ({ type, amount, compensation }) => (type === "money_withdrawn" ? -amount : compensation || amount);

const transactionGrid = (rows, money, nameOf) => grid("Transactions", [
  ["When", (row) => time(row.at)],
  ["What", (row) => TRANSACTIONS[row.type]],
  ["Amount", (row) => money(signed(row), row.currency), "number"],
  ["Balance after", (row) => money(row.balance, row.currency), "number"],
  ["By", (row) => nameOf(row.by)],
], rows, "There is no transaction.");

const jumps = (sections) => h("nav", { class: "jumps", "aria-label": "On this page" }, sections.map((each) => {
  const title = Object.assign(each.firstChild, { tabIndex: -1 });
  return h("button", { type: "button", onclick: () => (title.focus(), title.scrollIntoView()) }, `↓ ${title.textContent}`);
}));

export async function playerView(context, id) {
  const { api, me, query, money } = context;
  const [base, period, trail] = [path`/players/${id}`, periodIn(query), [["Search", href("/search")]]];
  const periodForm = form("Show period", periodFields(period), (values) => location.assign(playerHref(id, withPeriod(values))));
  if (periodAlert(period)) return [heading(trail, `Player ${id}`), periodForm, periodAlert(period)];

  const [bets, held, balances, refusals, transactions, pending, changes] = await Promise.all([
    api.get(`${base}/bets`, { ...period, after: query.after, order: "newest", limit: PAGE }),
    api.get(`${base}/protection`),
    !me.has_wallet && api.get(`${base}/balances`),
    readRefusals(context, id, period),
    // Without the period's end, because a bet of the period may have been compensated later.
    api.all(`${base}/transactions`, "transactions", { from: period.from, order: "newest" }),
    readPending(context),
    whenCounted(context, async () => journalGrid(context, (await api.get("/journal", { subject: `player ${id}`, ...period, limit: SHORT_PAGE })).entries)),
  ]);
  const nameOf = await namesOf(context, transactions.map(({ by }) => by));
  const steps = transactions.filter(({ bet }) => bet);
  const inPeriod = (rows) => rows.filter(({ at }) => !(at >= period.to));
  const listed = (title, name, rows, draw, note) => section(`${title} (${count(rows.length)})`, pagedHere(name, rows, query[name], draw, SHORT_PAGE), note);
  const sections = [
    section("Bets", betList(context, bets, steps, pending, `This player has placed no bet${period.from || period.to ? " in this period" : ""}.`)),
    listed("Adjustments", "adjustments", inPeriod(steps), (rows) => adjustmentGrid(context, rows, steps, nameOf, true)),
    listed("Refused bets", "refusals", refusals, (rows) => refusalGrid(rows, money), hint("Only the operator's latest refusals are kept, and they are not signed.")),
    !me.has_wallet && listed("Transactions", "transactions", inPeriod(transactions), (rows) => transactionGrid(rows, money, nameOf)),
    section("Latest changes", changes, actions(linkButton(href("/journal", { kind: "player", id }), "The player's whole journal"))),
  ].filter(Boolean);
  const [requests, transfers] = [pending.requests, pending.transfers].map((all) => all.filter((each) => each.player_id === id).length);
  const isUnknown = !(period.from || period.to || query.after || bets.bets.length || transactions.length || refusals.length);
  return [
    heading(trail, `Player ${id}`, protectionMarks(held)),
    isUnknown && notice("Nobody has bet or deposited under this id. Check its spelling, also of capitals."),
    requests > 0 && notice(`${counted(requests, "request waits", "requests wait")} for a second admin. `, link(href("/approvals"), "See the requests")),
    transfers > 0 && notice(`${counted(transfers, "win or refund has", "wins or refunds have")} not reached the wallet. `, link(href("/deliveries"), "See the transfers")),
    balances && tiles(Object.entries(balances.balances).map(([currency, balance]) => [`Balance in ${currency}`, money(balance, currency)])),
    protectionSection(context, id, held, bets.bets[0]?.currency ?? transactions[0]?.currency),
    h("div", { class: "filters" }, periodForm, jumps(sections)),
    transactions.isCut && notice(`Only the latest ${count(transactions.length)} transactions were read. Open an older bet to see its adjustments.`),
    refusals.isCut && notice(`Only the first ${count(refusals.length)} refusals were read. Choose a shorter period.`),
    sections,
  ];
}
