// Stopping and starting play: a round, a shoe, a table, or everything.

import { named } from "../../common/words.js";
import { byCurrency, counted, timeText } from "../format.js";
import { choice } from "../forms.js";
import { notice } from "../parts.js";
import { actionButton } from "./dialog.js";
import { tableButton } from "./tables.js";

export const PUBLIC_REASONS = {
  house_decision: "A decision of the house",
  technical_fault: "A technical fault",
  maintenance: "Maintenance",
  wrong_settings: "A mistake in the table's settings",
  security_check: "A security check",
};

const STATUS_CHANGES = {
  pause: ["paused", "No new round opens. A round under way still takes bets, and is dealt and paid."],
  resume: ["active", "Rounds can open again."],
  close: ["closed", "This is for good: the table can never open again. A round under way is dealt and paid, and the shoes are revealed."],
};

function statusButton(context, id, verb, options) {
  const [status, note] = STATUS_CHANGES[verb];
  return tableButton(context, id, named(verb), (table, base) => ({
    title: `${named(verb)} ${table.name}`,
    isGrave: verb === "close",
    plan: () => ({
      changes: [["Status", named(table.status), named(status)]],
      notes: [note],
      path: `${base}/${verb}`,
      done: `${table.name} is ${status}.`,
    }),
  }), options);
}

export const pauseButton = (context, { id, status }, about) =>
  status !== "closed" && statusButton(context, id, status === "paused" ? "resume" : "pause", { about });

export const closeButton = (context, id) => statusButton(context, id, "close", { kind: "grave" });

// A round is voided while betting is open. One that is closed and cannot be dealt is abandoned.
export const voidButton = (context, id, verb, about) => tableButton(context, id, `${named(verb)} round`, async (table, base) => {
  const { round, status, closes_at: closesAt } = table.round;
  if (status !== (verb === "void" ? "open" : "closed")) throw new Error(`Round ${round} is ${status} by now.`);
  const bets = (await context.api.all(`${base}/rounds/${round}/bets`, "bets")).filter((bet) => bet.status === "placed");
  const staked = {};
  for (const { currency, wagers } of bets) for (const stake of Object.values(wagers)) staked[currency] = (staked[currency] ?? 0n) + BigInt(stake);
  return {
    title: `${named(verb)} round ${round} of ${table.name}`,
    isGrave: true,
    fields: choice("What players are told", "public_reason", Object.entries(PUBLIC_REASONS), verb === "void" ? "house_decision" : "technical_fault"),
    plan: ({ public_reason }) => ({
      changes: [
        [`Round ${round}`, named(status), "Called off"],
        ...(bets.length ? [[counted(bets.length, "bet"), byCurrency(staked, (amount, currency) => `${context.money(amount, currency)} at stake`), "Refunded"]] : []),
      ],
      notes: [
        verb === "void" && closesAt && notice(`Betting closes at ${timeText(closesAt)}, also if you pause the table. After that, the round is dealt and cannot be voided.`),
        "Bets that arrive before you confirm are refunded too. Every audit counts the round, and works out what it would have paid.",
      ],
      path: `${base}/rounds/${round}/${verb}`,
      body: { public_reason },
      confirm: `${named(verb)} the round`,
      done: `Round ${round} is called off, and its stakes go back.`,
    }),
  };
}, { about });

export const endShoeButton = (context, id) => tableButton(context, id, "End shoe", ({ name, live_shoe: live }, base) => {
  if (!live) throw new Error("The shoe has ended by now.");
  return {
    title: `End shoe ${live.shoe} of ${name}`,
    isGrave: true,
    plan: () => ({
      changes: [[`Shoe ${live.shoe}`, `In play, with ${counted(live.cards_left, "card")} left`, "Retired and revealed"]],
      notes: ["A round under way is played first. Every audit counts shoes that were ended early, and prices them as it does voids."],
      path: `${base}/end-shoe`,
      body: { shoe: live.shoe },
      confirm: "End the shoe",
      done: `Shoe ${live.shoe} opens no further round.`,
    }),
  };
});

export function playButton(context, isStopped) {
  const title = isStopped ? "Resume all play" : "Stop all play";
  const [before, after] = isStopped ? ["Stopped", "Running"] : ["Running", "Stopped"];
  return actionButton(context, "admin", title, () => ({
    title,
    isGrave: !isStopped,
    plan: () => ({
      changes: [["Play at every table", before, after]],
      notes: [isStopped ? "A table that is paused stays paused." : "Every bet is refused, and no round opens. Rounds under way are dealt and paid."],
      path: isStopped ? "/play/resume" : "/play/suspend",
      done: `Play is ${after.toLowerCase()}.`,
    }),
  }), { kind: isStopped ? "primary" : "grave" });
}
