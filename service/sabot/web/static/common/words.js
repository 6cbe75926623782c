// Money, times, cards and spots as people read them.

import { h } from "./dom.js";

const SUITS = { S: ["♠", "spades"], H: ["♥", "hearts"], D: ["♦", "diamonds"], C: ["♣", "clubs"] };
const RANKS = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };

// Formats minor units as major units. It works on the digits, because a balance can be too large to divide exactly.
export function amount(minor, exponent) {
  const digits = String(minor).replace("-", "").padStart(exponent + 1, "0");
  const whole = digits.slice(0, digits.length - exponent).replace(/\B(?=(\d{3})+$)/g, ",");
  return `${minor < 0 ? "−" : ""}${whole}${exponent ? `.${digits.slice(-exponent)}` : ""}`;
}

export const named = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");

export const moment = (ms) => new Date(ms).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export function card([rank, suit]) {
  const [symbol, name] = SUITS[suit];
  return h(
    "span",
    { class: `card ${name}`, role: "img", "aria-label": `${RANKS[rank] ?? rank} of ${name}` },
    h("b", {}, rank === "T" ? "10" : rank),
    h("i", {}, symbol),
  );
}
