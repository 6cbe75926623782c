// Upholding a complaint, and what can follow it.

import { h } from "../../common/dom.js";
import { path } from "../addresses.js";
import { count, wagerLines } from "../format.js";
import { moneyField } from "../forms.js";
import { sum } from "../money.js";
import { facts, notice, warning } from "../parts.js";
import { actionButton } from "./dialog.js";

export const stakeOf = (bet) => sum(Object.values(bet.wagers));
export const compensationIn = (steps) => sum(steps.map((step) => step.compensation));

export function againstStake(amount, stake) {
  const [hundredths, times] = [(100n * amount) / stake, amount / stake];
  if (amount === stake) return "equal to the stake";
  if (times < 2n) return hundredths ? `${hundredths}% of the stake` : "under 1% of the stake";
  return `${amount % stake ? "over " : ""}${count(times)} times the stake`;
}

// Reads a bet's standing, and returns it with the rows for a change of `amount` in its compensation.
export async function readCompensation({ api, me, money }, id) {
  const [bet, steps] = await Promise.all([api.get(path`/bets/${id}`), api.all(path`/bets/${id}/adjustments`, "adjustments")]);
  const balance = me.has_wallet ? null : (await api.get(path`/players/${bet.player_id}/balances`)).balances[bet.currency] ?? 0;
  const row = (what, before, amount) => [what, money(before, bet.currency), money(BigInt(before) + amount, bet.currency)];
  const given = compensationIn(steps);
  return {
    bet, given, balance,
    changes: (amount) => [row("Compensation for this bet", given, amount), balance != null && row(`Balance of ${bet.player_id}`, balance, amount)].filter(Boolean),
  };
}

// Money that may yet reach players: requests for a second admin, and what the remote wallet has not taken.
export async function readPending({ api, me }) {
  const [{ approvals }, transfers] = await Promise.all([api.get("/approvals"), me.has_wallet ? api.all("/wallet/transfers", "transfers") : []]);
  return { requests: approvals, transfers: transfers.filter(({ amount }) => amount > 0) };
}

// What could make an adjustment of this bet pay the player twice. `approval` is the request that is being decided.
export const pendingNotes = ({ requests, transfers }, bet, money, approval) => [
  ...transfers.filter((each) => each.bet === bet).map(({ amount, currency }) =>
    warning(`The wallet has not taken this bet's ${money(amount, currency)} yet. Put that right under Deliveries: an adjustment comes on top of it.`)),
  ...requests.filter((each) => each.bet === bet && each.approval !== approval).map(({ amount, currency }) =>
    warning(`A request to credit ${money(amount, currency)} for this bet is waiting already. This comes on top of it.`)),
];

export function stakeNote({ bet, given }, amount, money) {
  const [total, stake] = [given + amount, stakeOf(bet)];
  return h("p", { class: total > stake ? "notice bad" : "notice" },
    `${money(total, bet.currency)} in all is `, h("b", {}, againstStake(total, stake)), ` of ${money(stake, bet.currency)}.`);
}

export const OWED_NOTE = "Sabot does not send this to your wallet. It is listed as owed until you have made it there, and marked it as carried out.";

const CANCELS_NOTE = "This cancels what is owed. If somebody has made the credit at your wallet already, mark it as carried out first.";

export const upholdButton = (context, id, about) => actionButton(context, "admin", "Uphold a complaint", async () => {
  const { api, me, money } = context;
  let [standing, pending, { thresholds }] = await Promise.all([readCompensation(context, id), readPending(context), api.get("/thresholds")]);
  const { currency, player_id: player, wagers, payout } = standing.bet;
  let cap = thresholds.find((each) => each.currency === currency)?.adjustment_cap ?? null;

  function plan(values) {
    const amount = money.read(values.amount, currency, "Amount");
    if (!amount) throw new Error("Enter the amount to credit.");
    const notes = [...pendingNotes(pending, id, money), stakeNote(standing, BigInt(amount), money), me.has_wallet && OWED_NOTE];
    const shown = { changes: standing.changes(BigInt(amount)), notes };
    if (cap === null || standing.given + BigInt(amount) <= cap) {
      const done = `${player} is ${me.has_wallet ? "owed" : "credited with"} ${money(amount, currency)}.`;
      return { ...shown, path: path`/bets/${id}/adjustments`, body: { amount }, confirm: `Credit ${money(amount, currency)}`, done };
    }
    shown.notes.push(notice(`That is past the cap of ${money(cap, currency)}. Nothing changes until a second admin grants it.`));
    return { ...shown, path: "/approvals/adjustment", body: { bet: id, amount }, confirm: "Ask a second admin", done: "The request waits for a second admin." };
  }

  return {
    title: `Uphold a complaint of ${player}`,
    fields: [
      facts([["Wagers", wagerLines(wagers, currency, money)], ["Payout", money(payout, currency)]]),
      moneyField(`Amount (${currency})`, "amount", "", { required: true }),
    ],
    plan,
    async refused({ code, facts: given }) {
      if (code !== "approval_needed") return null;
      cap = given.amount;
      standing = await readCompensation(context, id).catch(() => standing);
      return "Nothing was credited: this now takes a second admin.";
    },
  };
}, { about });

export const reverseButton = (context, { bet, seq, amount, currency, player_id: player }, isOwed) =>
  actionButton(context, "admin", "Reverse", async () => {
    const { me, money } = context;
    const standing = await readCompensation(context, bet);
    const tooLittle = `${player} no longer has ${money(amount, currency)}, so the adjustment cannot be reversed.`;
    return {
      title: `Reverse the adjustment of ${money(amount, currency)}`,
      isGrave: true,
      plan() {
        if (standing.balance != null && standing.balance < amount) throw new Error(tooLittle);
        return {
          changes: standing.changes(-BigInt(amount)),
          notes: ["The whole adjustment is taken back, once.", me.has_wallet && (isOwed ? warning(CANCELS_NOTE) : OWED_NOTE)],
          path: path`/bets/${bet}/adjustments/${seq}/reverse`,
          confirm: "Reverse it",
          done: "The adjustment is reversed.",
        };
      },
      refused: ({ code }) => code === "insufficient_funds" && tooLittle,
    };
  }, { about: context.money(amount, currency) });

export function carriedOutButton(context, { type, bet, seq, amount, currency, player_id: player }) {
  const what = `${type === "reversal_owed" ? "Debit" : "Credit"} of ${context.money(amount, currency)} for ${player}`;
  return actionButton(context, "admin", "Mark carried out", () => ({
    title: "Mark as carried out",
    why: "The reference at your wallet",
    plan: () => ({
      changes: [[what, "Owed", "Carried out"]],
      notes: ["Make it in your wallet's own back office first. Sabot moves no money."],
      path: path`/bets/${bet}/adjustments/${seq}/carried-out`,
      done: "It is no longer owed.",
    }),
  }), { about: what });
}
