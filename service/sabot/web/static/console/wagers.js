// Each wager's arithmetic, beside what the log says was paid.

import { h } from "../common/dom.js";
import { named } from "../common/words.js";
import { badge } from "./format.js";

function wager(bet, spot, money) {
  const { arithmetic, due } = bet.workings[spot];
  const paid = bet.payouts?.[spot];
  const isCancelled = bet.status === "cancelled";
  return h("li", {},
    h("b", {}, `${named(spot)} ${money(bet.wagers[spot], bet.currency)}`),
    h("span", {}, arithmetic ?? (isCancelled ? "cancelled, so the stake is returned" : "awaits the result")),
    due != null && (paid == null ? badge("not paid yet")
      : paid === due ? badge(`paid ${money(paid, bet.currency)}`, "good")
      : badge(`paid ${money(paid, bet.currency)}, but the rules give ${money(due, bet.currency)}`, "bad")));
}

export const workings = (bet, money) =>
  h("ul", { class: "wagers" }, Object.keys(bet.wagers).map((spot) => wager(bet, spot, money)));
