// The spots, the chips, and the table of limits and payouts.

import { byId, h, show } from "../common/dom.js";
import { amount, named } from "../common/words.js";

const MAIN = ["player", "tie", "banker"];
const TIES = {
  returned: "A tie returns bets on Player and Banker.",
  lost: "A tie loses bets on Player and Banker.",
  "naturals-returned": "A tie loses bets on Player and Banker, unless both hands are naturals.",
};

const ratio = (pays) => pays.split(":").reduce((a, b) => a / b);
const odds = (pays) => ({ "0:1": "push", "19:20": "0.95:1" })[pays] ?? pays;

export function limitsOf(table, currency) {
  return currency === table.currency ? table.limits : table.limits.other_currencies?.[currency];
}

export const least = (limits, spot) => limits.spots?.[spot]?.min ?? limits.min ?? 1;
export const most = (limits, spot) => limits.spots?.[spot]?.max ?? limits.max;

function denominations(limits, exponent) {
  const [smallest, largest] = [limits.min ?? 1, limits.max ?? Infinity];
  const first = smallest > 1 || largest < 10 ** exponent ? smallest : 10 ** exponent;
  return [1, 5, 10, 25, 100, 500].map((times) => times * first).filter((value) => value <= largest);
}

function chip(value, index, exponent) {
  const face = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  const label = amount(value, exponent);
  const radio = h("input", { type: "radio", name: "chip", value, checked: !index, "aria-label": label });
  return h("label", { class: "chip" }, radio, face.format(value / 10 ** exponent));
}

export const chosenChip = () => Number(byId("chips").querySelector(":checked").value);

export function layOut({ rules }, limits, exponent, onSpot) {
  const spot = (name) => {
    const lines = Object.values(rules.pays[name]).sort((a, b) => ratio(b) - ratio(a));
    const usual = rules.pays[name].win ? odds(rules.pays[name].win) : `up to ${odds(lines[0])}`;
    return h(
      "button",
      { class: `spot ${name}`, "data-spot": name, onclick: () => onSpot(name) },
      h("b", {}, named(name)),
      h("small", {}, `${usual}${rules.pays[name].win && lines.length > 1 ? " *" : ""}`),
      h("span", { class: "stakes" }),
    );
  };
  const main = MAIN.filter((name) => name in rules.pays);
  const side = Object.keys(rules.pays).filter((name) => !MAIN.includes(name));
  // Put each side bet next to the hand that it is about.
  const place = (name) => name.startsWith("banker") - name.startsWith("player");
  side.sort((a, b) => place(a) - place(b));
  show(byId("main-spots"), main.map(spot));
  show(byId("side-spots"), side.map(spot));
  show(byId("chips"), denominations(limits, exponent).map((value, index) => chip(value, index, exponent)));
  show(byId("pays"), payTable(rules, [...main, ...side], limits, exponent));
}

function payTable(rules, spots, limits, exponent) {
  const line = ([name, pays], _, all) =>
    h("div", {}, odds(pays), all.length > 1 && h("small", { class: "muted" }, ` ${name === "win" ? "otherwise" : name.replaceAll("_", " ")}`));
  const row = (spot) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, named(spot)),
      h(
        "td",
        {},
        Object.entries(rules.pays[spot]).map(line),
        spot in rules.last_coups && h("div", { class: "muted" }, `Until coup ${rules.last_coups[spot]} of a shoe`),
      ),
      h("td", { class: "number" }, amount(least(limits, spot), exponent)),
      h("td", { class: "number" }, most(limits, spot) ? amount(most(limits, spot), exponent) : "none"),
    );
  const heads = ["Bet", "Pays", "Min", "Max"].map((name, at) => h("th", { class: at > 1 && "number" }, name));
  const rounding = rules.rounding === "down" ? "Winnings are rounded down." : "Stakes must pay without rounding.";
  return [
    h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, spots.map(row))),
    h("p", { class: "muted" }, `${rules.decks} decks. ${TIES[rules.ties]} ${rounding} A * marks odds that vary.`),
  ];
}

export function showStakes(placed, pending, exponent, takes) {
  for (const button of document.querySelectorAll(".spot")) {
    const { spot } = button.dataset;
    button.setAttribute("aria-disabled", !takes(spot));
    show(
      button.querySelector(".stakes"),
      spot in placed && h("span", { class: "stake" }, amount(placed[spot], exponent)),
      spot in pending && h("span", { class: "stake pending" }, `+${amount(pending[spot], exponent)}`),
    );
  }
}
