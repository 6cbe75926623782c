// How long the session has lasted, and what it has won or lost.

import { h } from "../../common/dom.js";
import { money, t } from "../../common/language.js";

export const MINUTE_MS = 60000;

const sum = (amounts) => amounts.reduce((total, each) => total + each, 0);

export function duration(minutes) {
  const [hours, rest] = [Math.floor(minutes / 60), minutes % 60];
  const parts = [hours && t("safer.hours", { count: hours }), (rest || !hours) && t("safer.minutes", { count: rest })];
  return parts.filter(Boolean).join(" ");
}

export const signed = (minor, currency) => money(minor, currency, { signDisplay: "exceptZero" });

export class Tally {
  constructor(game) {
    this.game = game;
    // A session that an earlier release made has no start.
    this.startedAt = game.session.started_at ?? game.now;
  }

  get minutes() {
    return Math.max(Math.floor((this.game.now - this.startedAt) / MINUTE_MS), 0);
  }

  // The page hears of no other table's bets as they happen, so it counts only this table's.
  get #bets() {
    const { history, table, session } = this.game;
    const isOwn = (bet) => bet.table === table.id && bet.currency === session.currency && bet.placed_at >= this.startedAt;
    return [...history.bets.values()].filter(isOwn);
  }

  // Null until the history has been read. A bet's result enters the history only after its cards have been shown.
  get totals() {
    if (!this.game.history.isRead) return null;
    const settled = this.#bets.filter((bet) => bet.status === "settled");
    const [staked, paid] = [sum(settled.flatMap((bet) => Object.values(bet.wagers))), sum(settled.map((bet) => bet.payout))];
    return { staked, paid, net: paid - staked };
  }

  summary() {
    const [{ totals }, { currency }] = [this, this.game.session];
    const facts = [
      [t("safer.length"), duration(this.minutes)],
      [t("safer.staked"), totals && money(totals.staked, currency)],
      [t("safer.paid"), totals && money(totals.paid, currency)],
      [t("safer.net"), totals && signed(totals.net, currency)],
    ];
    return h("dl", { class: "tally" }, facts.map(([name, text]) => h("div", {}, h("dt", {}, name), h("dd", {}, text ?? "…"))));
  }
}
