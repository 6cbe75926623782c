// What has not reached the operator's systems: transfers and adjustments owed to its wallet, and webhooks.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { carriedOutButton } from "../actions/adjustments.js";
import { actionButton } from "../actions/dialog.js";
import { path } from "../addresses.js";
import { betLink, playerLink, TRANSACTIONS } from "../bets.js";
import { badge, count, counted, time } from "../format.js";
import { actions, code, grid, heading, hint, pagedHere, quoted, section } from "../parts.js";

const CALLS = { bet: "Stake", win: "Win", rollback: "Refund" };

// A retry is not logged, and its route takes no reason.
const retryButton = (context, what, route, note) => actionButton(context, "admin", "Retry", () => ({
  title: "Send it again",
  why: null,
  plan: () => ({ changes: [[what, "Not delivered", "Sent again now"]], notes: [note], path: route, done: "It is being sent again." }),
}), { about: what });

function transferButtons(context, { call, bet, amount, currency, player_id: player, status }) {
  const [what, base] = [`${CALLS[call]} of ${context.money(amount, currency)} for ${player}`, path`/wallet/transfers/${bet}`];
  return actions(
    retryButton(context, what, `${base}/retry`, "It keeps its transaction id, so the wallet applies it only once."),
    status === "stuck" && actionButton(context, "admin", "Close", () => ({
      title: "Close the transfer",
      isGrave: true,
      plan: () => ({
        changes: [[what, "Stuck", "Closed by hand"]],
        notes: ["Sabot never sends it again. Close it only after somebody has put it right at the wallet."],
        path: `${base}/close`,
        done: "The transfer is closed.",
      }),
    }), { about: what }));
}

async function walletSections(context) {
  const { api, money, may, query } = context;
  const [transfers, owed] = await Promise.all([api.all("/wallet/transfers", "transfers"), api.all("/wallet/adjustments", "adjustments")]);
  const stuckFirst = transfers.toSorted((one, other) => (other.status === "stuck") - (one.status === "stuck"));
  const title = (words, rows) => `${words} (${rows.isCut ? "the first " : ""}${count(rows.length)})`;
  const player = ["Player and bet", (row) => [playerLink(row), h("div", {}, betLink(row))], "ids"];
  return [
    section(title("Transfers to the wallet", transfers), pagedHere("transfers", stuckFirst, query.transfers, (rows) => grid("Transfers", [
      player,
      ["What", (row) => CALLS[row.call]],
      ["Amount", (row) => money(row.amount, row.currency), "number"],
      ["Status", (row) => [badge(row.status, row.status === "stuck" ? "bad" : "plain"), ` after ${counted(row.attempts, "attempt")}`,
        row.last_error && h("div", {}, code(row.last_error)), h("div", { class: "muted" }, code(row.transaction))], "long"],
      may("admin") && ["Actions", (row) => transferButtons(context, row), "buttons"],
    ], rows, "The wallet has every win and refund."))),
    section(title("Adjustments to make at the wallet", owed), pagedHere("owed", owed, query.owed, (rows) => grid("Owed adjustments", [
      player,
      ["What", (row) => [TRANSACTIONS[row.type], h("div", { class: "muted" }, time(row.at))]],
      ["Amount", (row) => money(row.compensation, row.currency), "number"],
      ["Why", (row) => quoted(row.reason), "long"],
      may("admin") && ["Actions", (row) => actions(carriedOutButton(context, row)), "buttons"],
    ], rows, "No adjustment is owed."))),
  ];
}

const failureLine = ({ stream, seq, attempts, last_error: error, next_attempt_at: next, gone }) =>
  h("div", {}, `Event ${count(seq)} of ${stream.replace("/", " ")}: `, code(error), ` after ${counted(attempts, "attempt")}. `,
    gone ? "Nothing is sent until a retry." : ["Next at ", time(next), "."]);

const webhookButtons = (context, { webhook, url, failures }) => actions(
  failures.length > 0 && retryButton(context, url, path`/webhooks/${webhook}/retry`, "The events that wait behind it follow."),
  actionButton(context, "admin", "Remove", () => ({
    title: "Remove the webhook",
    isGrave: true,
    plan: () => ({
      changes: [[url, failures.length ? "Failing" : "Working", "Removed"]],
      notes: ["Events that it has not received are never sent to it."],
      path: path`/webhooks/${webhook}/remove`,
      done: "The webhook is removed.",
    }),
  }), { about: url }));

export async function deliveriesView(context) {
  const { api, me, may } = context;
  const [{ webhooks }, { failures }, wallet] = await Promise.all([api.get("/webhooks"), api.get("/webhooks/failures"), me.has_wallet && walletSections(context)]);
  const rows = webhooks.map((each) => ({ ...each, failures: failures.filter(({ webhook }) => webhook === each.webhook) }));
  return [
    heading([], "Deliveries"),
    wallet || hint("Sabot keeps your players' money itself, so nothing goes to a wallet."),
    section("Webhooks", grid("Webhooks", [
      ["Address", (row) => [row.url, h("div", { class: "muted" }, row.events.map(named).join(", "))], "long"],
      ["Status", (row) => [row.failures.length ? badge("failing", "bad") : badge("working", "good"), row.failures.map(failureLine)], "long"],
      may("admin") && ["Actions", (row) => webhookButtons(context, row), "buttons"],
    ], rows, "There is no webhook.")),
  ];
}
