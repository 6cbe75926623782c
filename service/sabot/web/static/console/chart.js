// Actual against exact return. Each spot has its own scale, set by the wider side of its range.

import { h, svg } from "../common/dom.js";
import { named } from "../common/words.js";
import { badge, count, percent } from "./format.js";
import { empty, grid } from "./parts.js";

// In percent of the width: half the range, and how far out a mark may go.
const HALF_RANGE = 28;
const REACH = 47;

const standing = ({ status }) =>
  status === "ALERT" ? badge("outside the range", "bad") : status === "within" ? badge("within the range", "good") : badge(status);

function plot(row) {
  const margin = Math.max(row.high - row.exact_return, row.exact_return - row.low) || 1;
  const offset = (value) => (HALF_RANGE * (value - row.exact_return)) / margin;
  const x = (value) => 50 + Math.max(-REACH, Math.min(REACH, offset(value)));
  const beyond = offset(row.actual_return);
  const mark = beyond > REACH ? "M-7 -8 8 0 -7 8Z" : beyond < -REACH ? "M7 -8 -8 0 7 8Z" : "M0 -9 9 0 0 9 -9 0Z";
  const [low, high] = [x(row.low), x(row.high)];
  const label = `Actual ${percent(row.actual_return)}, exact ${percent(row.exact_return)}, chance allows ${percent(row.low)} to ${percent(row.high)}`;
  return svg("svg", { width: "100%", height: 56, role: "img", "aria-label": label },
    svg("line", { class: "axis", x1: 0, x2: "100%", y1: 20, y2: 20 }),
    svg("rect", { class: "range", x: `${low}%`, width: `${high - low}%`, y: 9, height: 22, rx: 3 }),
    svg("line", { class: "exact", x1: "50%", x2: "50%", y1: 3, y2: 37 }),
    svg("svg", { x: `${x(row.actual_return)}%`, y: 20, overflow: "visible", "aria-hidden": "true" }, svg("path", { class: "actual", d: mark })),
    [[low, row.low], [high, row.high]].map(([at, value]) => svg("text", { x: `${at}%`, y: 50, "text-anchor": "middle" }, percent(value))));
}

export function returnChart(spots, money) {
  if (!spots.length) return empty("No bet was settled in this period, so there is no return to compare.");
  return [
    h("figure", { class: "chart" },
      h("figcaption", { class: "muted" },
        "◆ is the actual return, and the upright line the exact one. The box is what chance allows for these stakes. Each row has its own scale, and an arrow stands for a return beyond its edge."),
      spots.map((row) =>
        h("div", { class: "plot" },
          h("div", {}, h("b", {}, `${named(row.spot)} · ${row.currency} `), standing(row),
            h("div", { class: "muted" }, `Actual ${percent(row.actual_return)}, exact ${percent(row.exact_return)}`)),
          plot(row)))),
    grid("Return by spot", [
      ["Spot", (row) => named(row.spot)],
      ["Rounds", (row) => count(row.rounds), "number"],
      ["Staked", (row) => money(row.staked, row.currency), "number"],
      ["Paid", (row) => money(row.paid, row.currency), "number"],
      ["Actual", (row) => percent(row.actual_return), "number"],
      ["Exact", (row) => percent(row.exact_return), "number"],
      ["Chance allows", (row) => `${percent(row.low)} to ${percent(row.high)}`, "number"],
      ["Standing", standing],
    ], spots),
  ];
}
