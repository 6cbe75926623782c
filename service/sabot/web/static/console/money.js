// Money as staff read and type it: major units, with each currency's own exponent. It works on digits alone.

import { amount } from "../common/words.js";
import { NONE } from "./format.js";

export const MOST = 10n ** 12n;

// Returns `money(minor, currency)`, which has the other functions as members.
export function moneyIn(exponents) {
  const figure = (minor, currency) => amount(minor, exponents[currency] ?? 0);
  const money = (minor, currency) => (minor == null ? NONE : `${figure(minor, currency)}\u00a0${currency}`);

  // Null for a blank. Nothing is rounded, and a comma is refused, because "1,500" has two readings.
  function read(text, currency, label, least = 1) {
    if (!text) return null;
    const exponent = exponents[currency];
    const [, whole, fraction = ""] = /^(\d{1,20})(?:\.(\d{1,20}))?$/.exec(text) ?? [];
    if (!whole) throw new Error(`${label}: write digits${exponent ? " and a decimal point" : ""} only, such as ${exponent ? "1500.5" : "1500"}.`);
    if (/[1-9]/.test(fraction.slice(exponent))) throw new Error(`${label}: ${currency} has ${exponent || "no"} decimals.`);
    const minor = BigInt(whole + fraction.slice(0, exponent).padEnd(exponent, "0"));
    if (minor < least || minor > MOST) throw new Error(`${label}: must be from ${money(least, currency)} to ${money(MOST, currency)}.`);
    return Number(minor);
  }

  return Object.assign(money, {
    figure,
    read,
    typed: (minor, currency) => (minor == null ? "" : figure(minor, currency).replaceAll(",", "")),
    currencies: Object.keys(exponents).sort(),
  });
}

// The figures beside play that an operator has. The cashier's sums belong to no table.
export const otherSums = (me, isOneTable) =>
  [!isOneTable && [!me.has_wallet && ["deposited", "withdrawn"], "adjusted"], me.has_wallet && "owed_to_wallet"].flat(2).filter(Boolean);

export const sum = (amounts) => amounts.reduce((total, each) => total + BigInt(each), 0n);
