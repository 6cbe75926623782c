// Figures and outcomes as the console writes them.

import { h } from "../common/dom.js";
import { amount, named } from "../common/words.js";

export const NONE = "–";

export const count = (number) => amount(number, 0);
export const percent = (number) => `${number.toFixed(2)}%`;

// Times are shown in UTC, so that everyone who opens a link sees the same time.
export function time(ms, precisely = false) {
  if (ms == null) return NONE;
  const date = new Date(ms);
  return isNaN(date) ? String(ms) : h("time", {}, date.toISOString().slice(0, precisely ? 23 : 19).replace("T", " "));
}

export const moneyIn = (exponents) => (minor, currency) =>
  minor == null ? NONE : `${amount(minor, exponents[currency] ?? 0)}\u00a0${currency}`;

export const byCurrency = (amounts, write) =>
  Object.entries(amounts ?? {}).map(([currency, each]) => write(each, currency)).join(", ") || NONE;

const MARKS = { good: "✓ ", bad: "✕ " };
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, MARKS[tone], named(text));

export function outcome(round) {
  if (round.winner) return badge(round.winner === "tie" ? "tie" : `${round.winner} wins`, round.winner);
  return badge(round.abandoned ? "abandoned" : round.status);
}
