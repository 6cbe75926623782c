// One table's settings, and all that an admin can do to it.

import { h } from "../../common/dom.js";
import { closeButton, endShoeButton, pauseButton, voidButton } from "../actions/play.js";
import { limitsButton, renameButton, rulesButton } from "../actions/tables.js";
import { href, path, playerHref, roundHref, shoeHref } from "../addresses.js";
import { count, counted, outcome } from "../format.js";
import { folded } from "../forms.js";
import { actions, changeGrid, facts, link, linkButton, section } from "../parts.js";
import { edgeGrid } from "../settings/rules.js";
import { differences, drawingWords, limitWords, ruleWords, shoeWords, tableWords } from "../settings/wording.js";
import { tableHeading } from "./tables.js";

const coming = (when, changes) => changes.length > 0 && [
  h("h3", { class: "coming" }, when),
  changeGrid(when, changes),
];

export async function tableView(context, id) {
  const [table, odds] = await Promise.all([context.api.get(path`/tables/${id}`), context.api.get(path`/tables/${id}/odds`)]);
  const { round, live_shoe: live, rules, limits, player_id: owner } = table;
  const next = table.next_shoe ?? table;
  const inWords = (each) => limitWords(each, table.currency, context.money);
  // A player's own table takes its settings from its game.
  const isSettable = table.status !== "closed" && !owner;
  return [
    tableHeading(table, "Settings"),
    facts([
      owner && ["Own table of", link(playerHref(owner), owner)],
      ...Object.entries(tableWords({ ...table, name: null })),
      round && ["Latest round", [link(roundHref(id, round.round), `Round ${count(round.round)}`), " ", outcome(round)]],
      live && ["Shoe in play", [link(shoeHref(id, live.shoe), `Shoe ${count(live.shoe)}`),
        live.ended_early ? ", which ends with this round" : `, ${counted(live.cards_left, "card")} left`]],
    ]),
    actions(
      pauseButton(context, table),
      round?.status === "open" && voidButton(context, id, "void"),
      round?.status === "closed" && voidButton(context, id, "abandon"),
      live && !live.ended_early && table.status !== "closed" && endShoeButton(context, id),
      isSettable && [renameButton(context, id), closeButton(context, id)],
      linkButton(href("/journal", { kind: "table", id }), "Its journal")),
    section("Limits",
      facts(Object.entries(inWords(limits))),
      coming("From the next round", differences(inWords(limits), inWords(table.next_limits ?? limits))),
      coming("Limits from the next shoe", differences(inWords(table.next_limits ?? limits), inWords(next.limits))),
      isSettable && actions(limitsButton(context, id))),
    section("Rules",
      edgeGrid(rules, odds),
      facts(Object.entries(shoeWords(rules))),
      folded("Drawing rules", facts(Object.entries(drawingWords(rules.drawing)))),
      coming("From the next shoe", differences(ruleWords(rules), ruleWords(next.rules))),
      isSettable && actions(rulesButton(context, id))),
  ];
}
