// What wins each wager of a table, what it pays, its limits and its return.

import { h } from "../../common/dom.js";
import { odds, spotName } from "../../common/game-words.js";
import { money, number, percent, t } from "../../common/language.js";
import { least, most, sideSpots } from "../layout.js";

const LOW_RETURN_PERCENT = 75;

const terms = (pays) => pays.split(":").map(BigInt);
const divisor = (a, b) => (b ? divisor(b, a % b) : a);

// The smallest stake that every line pays without rounding.
function unitOf(lines) {
  const denominators = Object.values(lines).map(terms).map(([won, staked]) => staked / divisor(won, staked));
  return denominators.reduce((a, b) => (a * b) / divisor(a, b));
}

function condition(spot, line, lines) {
  const [[, total], [, points]] = [/^tie_(\d)$/.exec(spot) ?? [], /^by_(\d)$/.exec(line) ?? []];
  const hand = spotName(spot.startsWith("player") ? "player" : "banker");
  if (total) return t("help.wins_tie_at", { total });
  if (points) return t("help.line_by", { hand, points });
  if (line !== "win") return t(`help.line.${line}`, { hand });
  // A special line is paid in place of `win`, which is left with the other cases.
  return Object.keys(lines).length > 1 ? t(`help.otherwise.${spot}`) : t(`help.wins.${spot}`);
}

function commission(spot, lines) {
  if (spot !== "banker") return null;
  const [won, staked] = terms(lines.win).map(Number);
  if (won >= staked) return t("help.no_commission");
  return t("help.commission", { share: number(1 - won / staked, { style: "percent", maximumFractionDigits: 2 }) });
}

function wager(spot, rules, limits, currency, figures) {
  const lines = rules.pays[spot];
  const ordered = Object.keys(lines).sort((a, b) => (a === "win") - (b === "win") || a.localeCompare(b, "en"));
  const row = (line) =>
    h("tr", {}, h("th", { scope: "row" }, condition(spot, line, lines)), h("td", { class: "number" }, odds(lines[line])));
  const [unit, largest] = [rules.rounding === "refuse" ? unitOf(lines) : 1, most(limits, spot)];
  const notes = [
    commission(spot, lines),
    ["player", "banker"].includes(spot) && t(`help.ties.${rules.ties}`),
    spot in rules.last_coups && t("help.last_coup", { last: rules.last_coups[spot] }),
    unit > 1 && t("help.multiple", { amount: money(unit, currency) }),
  ].filter(Boolean);
  const fact = (name, label, value) => h("div", { class: name }, h("dt", {}, label), h("dd", {}, value));
  return h(
    "article",
    { "data-wager": spot },
    h("h4", {}, spotName(spot)),
    h("table", {}, h("tbody", {}, ordered.map(row))),
    notes.length > 0 && h("p", {}, notes.join(" ")),
    h(
      "dl",
      {},
      fact("least", t("help.least"), money(least(limits, spot), currency)),
      fact("most", t("help.most"), largest ? money(largest, currency) : t("help.no_most")),
      fact("chance", t("help.chance"), figures ? percent(figures.win) : "…"),
      fact("rtp", t("help.return"), figures ? percent(figures.return / 100, 4) : "…"),
    ),
    figures?.return < LOW_RETURN_PERCENT &&
      h("p", { class: "caution" }, t("help.low_return", { share: percent(LOW_RETURN_PERCENT / 100, 0) })),
  );
}

// `figures` has the odds by spot. It is null until they come, and false if they were refused.
export function wagers({ rules, limits: { both_hands: mayBackBoth } }, limits, currency, figures) {
  const spots = [...["player", "banker", "tie"].filter((spot) => spot in rules.pays), ...sideSpots(rules)];
  return [
    h("p", {}, t("help.pays")),
    figures === false && h("p", { class: "caution" }, t("help.no_odds")),
    spots.map((spot) => wager(spot, rules, limits, currency, figures?.[spot])),
    h("p", {}, rules.rounding === "down" ? t("help.rounded", { amount: money(1, currency) }) : t("help.not_rounded")),
    h("p", {}, t("help.limits")),
    mayBackBoth === false && h("p", {}, t("help.one_hand")),
    h("p", {}, t("help.return_means")),
  ];
}
