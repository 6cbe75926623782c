// Shows one bet to a person: its wagers, the coup, and what it paid.

import { Api, patiently } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { amount, card, moment, named } from "../common/words.js";

const total = (amounts) => Object.values(amounts).reduce((sum, each) => sum + each, 0);

function outcome(bet, money) {
  const stake = total(bet.wagers);
  if (bet.status === "placed") return `This bet of ${money(stake)} is not settled yet.`;
  if (bet.status === "cancelled") return `This bet was cancelled. Its stake of ${money(stake)} is returned.`;
  if (bet.status === "voided") return `The round was called off. The stake of ${money(stake)} is returned.`;
  if (bet.payout === stake) return `This bet broke even. Its stake of ${money(stake)} is returned.`;
  return `This bet ${bet.payout > stake ? "won" : "lost"} ${money(Math.abs(bet.payout - stake))}.`;
}

function wagers(bet, money) {
  const row = (name, ...cells) =>
    h("tr", {}, h("th", {}, name), cells.map((cell) => h("td", { class: "number" }, cell == null ? "–" : money(cell))));
  const headings = ["Stake", "Paid, with stake"].map((each) => h("th", { class: "number" }, each));
  const rows = Object.entries(bet.wagers).map(([spot, stake]) => row(named(spot), stake, bet.payouts?.[spot]));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, h("th", {}, "Wager"), headings)),
    h("tbody", {}, rows),
    h("tfoot", {}, row("Total", total(bet.wagers), bet.payout)),
  );
}

function coup(round) {
  const hand = (side) => h("div", {}, h("h2", {}, `${named(side)}: ${round[side].total}`), round[side].cards.map(card));
  return [
    h("div", { class: "hands" }, hand("player"), hand("banker")),
    h("p", {}, round.winner === "tie" ? "The coup was a tie." : `${named(round.winner)} won the coup.`),
  ];
}

function facts(bet) {
  const known = {
    Account: bet.player_id,
    Table: bet.table,
    Round: String(bet.round),
    Placed: moment(bet.placed_at),
    Ended: bet.settled_at && moment(bet.settled_at),
    Bet: bet.bet,
  };
  return h("dl", {}, Object.entries(known).map(([name, text]) => text && [h("dt", {}, name), h("dd", {}, text)]));
}

async function read() {
  const link = new URLSearchParams(location.hash.slice(1));
  const api = new Api(link.get("token"));
  const get = (path) => patiently(() => api.get(path));
  const bet = await get(`/bets/${encodeURIComponent(link.get("bet"))}`);
  const [round, { currencies }] = await Promise.all([get(`/tables/${bet.table}/rounds/${bet.round}`), get("/currencies")]);
  const money = (minor) => `${amount(minor, currencies[bet.currency])} ${bet.currency}`;
  return [
    h("p", { class: "outcome" }, outcome(bet, money)),
    wagers(bet, money),
    round.winner && bet.status !== "cancelled" && coup(round),
    facts(bet),
  ];
}

const refused = (error) =>
  error.status === 401 ? "This link has expired. Ask for a new one." : `The bet cannot be shown: ${error.message}`;

addEventListener("hashchange", () => location.reload());
show(byId("bet"), await read().catch(refused));
