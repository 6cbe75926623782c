// Reads an amount of money as a player types it.

import { exponentOf, number } from "../../common/language.js";

// Returns minor units, or null if the text is not plainly one amount above zero.
export function readAmount(text, currency) {
  const [exponent, typed] = [exponentOf(currency), text.trim()];
  const point = number(0.5).includes(",") ? "," : ".";
  const other = point === "," ? "." : ",";
  const local = new RegExp(`^(\\d+|[1-9]\\d{0,2}(?:[${other}\\s'’]\\d{3})+)(?:[${point}](\\d+))?$`);
  // A phone's keypad may have only the other mark. Before one or two digits, it cannot be a thousands separator.
  const [, whole, fraction = ""] = local.exec(typed) ?? /^(\d+)[.,](\d{1,2})$/.exec(typed) ?? [];
  if (!whole || fraction.length > exponent) return null;
  const minor = Number(whole.replace(/\D/g, "") + fraction.padEnd(exponent, "0"));
  return minor > 0 && Number.isSafeInteger(minor) ? minor : null;
}
