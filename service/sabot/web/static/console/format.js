// Figures, times and outcomes as the console writes them.

import { h } from "../common/dom.js";
import { amount, named } from "../common/words.js";
import { wallTime, zone } from "./zones.js";

export const NONE = "–";

export const count = (number) => amount(number, 0);
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const percent = (number, decimals = 2) => `${number.toFixed(decimals).replace("-", "−")}%`;
export const yesOrNo = (value) => (value == null ? NONE : value ? "Yes" : "No");

export function timeText(ms) {
  if (ms == null) return NONE;
  return isNaN(new Date(Number(ms))) ? String(ms) : wallTime(ms).replace("T", " ");
}

export const time = (ms, precisely = false) =>
  ms == null ? NONE : h("time", { title: zone() }, timeText(ms), precisely && `.${String(ms).slice(-3)}`);

export const isForGood = (until) => until >= Number.MAX_SAFE_INTEGER;
export const exclusionText = (until) => (!until ? "Not excluded" : isForGood(until) ? "For good" : `Until ${timeText(until)} (${zone()})`);

export function duration(ms) {
  const [size, unit] = [[86_400_000, "day"], [3_600_000, "hour"], [60_000, "minute"]].find(([each]) => ms >= 2 * each) ?? [1000, "second"];
  return counted(Math.max(0, Math.floor(ms / size)), unit);
}

// A line for each currency.
export function byCurrency(amounts, write) {
  const lines = Object.entries(amounts ?? {}).map(([currency, each]) => h("div", {}, write(each, currency)));
  return lines.length ? lines : NONE;
}

export const wagerLines = (wagers, currency, money) =>
  Object.entries(wagers).map(([spot, stake]) => h("div", {}, `${named(spot)} ${currency ? money(stake, currency) : `${count(stake)} minor units`}`));

const MARKS = { good: "✓ ", bad: "✕ " };
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, MARKS[tone], named(text));

export function outcome(round) {
  if (round.winner) return badge(round.winner === "tie" ? "tie" : `${round.winner} wins`, round.winner);
  return badge(round.abandoned ? "abandoned" : round.status);
}

export const tableStatus = (status) => badge(status, { active: "good", paused: "warn" }[status]);

// The server starts with a field's path, as in "limits.max_loss: is too low". Only invalid input needs it.
export function errorText({ message, status }) {
  const text = status ? message.replace(/^[A-Za-z][\w.-]*: /, (field) => (status === 422 ? field.replace(/[._]/g, " ") : "")) : message;
  return text.charAt(0).toUpperCase() + text.slice(1);
}
