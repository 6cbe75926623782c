// Who takes a third card, from a table's `drawing` rules.

import { h } from "../../common/dom.js";
import { list, t } from "../../common/language.js";

const CARD_VALUES = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

// [0, 1, 2, 3, 9] is "0–3 and 9".
function ranges(values) {
  const runs = [];
  for (const value of values) {
    if (runs.at(-1)?.at(-1) === value - 1) runs.at(-1).push(value);
    else runs.push([value]);
  }
  return list(runs.flatMap((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run.map(String))));
}

function bankerRow([total, drawsOn]) {
  const standsOn = CARD_VALUES.filter((value) => !drawsOn.includes(value));
  const cell = (values) => h("td", {}, { 0: t("help.draw.never"), 10: t("help.draw.always") }[values.length] ?? ranges(values));
  return h("tr", {}, h("th", { scope: "row" }, total), cell(drawsOn), cell(standsOn));
}

export function drawing({ player, banker_if_player_stood: ifStood, banker_if_player_drew: ifDrew }) {
  const headings = [t("help.draw.total"), t("help.draw.draws"), t("help.draw.stands")];
  return [
    h("p", {}, t("help.draw.natural")),
    h("p", {}, player.length ? t("help.draw.player", { totals: ranges(player) }) : t("help.draw.player_never")),
    h("p", {}, ifStood.length ? t("help.draw.banker", { totals: ranges(ifStood) }) : t("help.draw.banker_never")),
    player.length > 0 && [
      h("p", {}, t("help.draw.table")),
      h(
        "table",
        {},
        h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
        h("tbody", {}, Object.entries(ifDrew).map(bankerRow)),
      ),
    ],
  ];
}
