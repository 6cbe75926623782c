// The chips to choose from and the buttons beside them. While the player cannot bet, the reason takes the chips' place.

import { byId, h, show } from "../common/dom.js";
import { exponentOf, figure, t } from "../common/language.js";
import { denominations } from "./layout.js";
import { enable, say } from "./paint.js";
import { total } from "./slip.js";

// An amount with as few characters as show it exactly.
export function chipFace(minor, currency) {
  const unit = 10 ** exponentOf(currency);
  if (minor % unit) return figure(minor, currency, { minimumFractionDigits: Math.min(2, exponentOf(currency)) });
  const [power, letter] = [[6, "M"], [3, "k"]].find(([each]) => minor % (unit * 10 ** each) === 0) ?? [0, ""];
  return figure(minor / 10 ** power, currency, { minimumFractionDigits: 0, useGrouping: false }) + letter;
}

// A stake has the colour of the largest chip in it.
export const colourOf = (stake, values) => `colour-${Math.max(0, values.findLastIndex((value) => value <= stake))}`;

export class Rack {
  values = [];

  constructor(game) {
    this.game = game;
    const { betting } = game;
    const actions = {
      undo: () => betting.undo(),
      repeat: () => betting.repeat(),
      double: () => betting.double(),
      "take-back": () => betting.takeBack(),
      place: () => (game.solo ? game.solo.deal() : betting.place()),
    };
    for (const [id, act] of Object.entries(actions)) byId(id).onclick = () => this.#usable()[id] && act();
  }

  get chosenChip() {
    return Number(byId("chips").querySelector(":checked").value);
  }

  layOut() {
    const { table, limits, session, money } = this.game;
    const { first, values } = denominations(table.rules, limits, exponentOf(session.currency));
    const chip = (value) => {
      const radio = h("input", { type: "radio", name: "chip", value, checked: value === first, "aria-label": money(value) });
      const face = chipFace(value, session.currency);
      return h("label", { class: `chip ${colourOf(value, values)}${face.length > 3 ? " long" : ""}` }, radio, face);
    };
    show(byId("chips"), (this.values = values).map(chip));
  }

  #usable() {
    const { betting, takesChips, isHeld, solo } = this.game;
    const { moves, sending } = betting.slip;
    return {
      undo: moves.length > 0 && !solo?.isBusy,
      repeat: takesChips && total(betting.lastWagers) > 0,
      double: takesChips && Object.values(betting.stakes).some(total),
      "take-back": betting.canTakeBack,
      place: solo ? solo.canDeal : takesChips && !isHeld && moves.length > 0 && !sending,
    };
  }

  draw() {
    const { betting, bar, solo, session } = this.game;
    for (const [id, isUsable] of Object.entries(this.#usable())) enable(byId(id), isUsable);
    const { laid, placed } = betting.stakes;
    const stake = total(laid) + (solo ? total(placed) : 0);
    const amount = figure(stake, session.currency);
    if (solo) say("place", stake ? t("action.deal_for", { amount }) : t("action.deal"));
    else say("place", stake ? t("action.bet", { amount }) : t("action.place"));
    say("bar", [bar, solo?.waitsForHouse && t("bar.bet_stands")].filter(Boolean).join(" "));
    byId("chips").hidden = Boolean(bar);
  }
}
