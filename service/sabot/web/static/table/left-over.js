// Asks the player about a bet that an earlier session sent, and had no answer to.

import { byId, h, show } from "../common/dom.js";
import { wagersOf } from "../common/game-words.js";
import { t } from "../common/language.js";

export class LeftOver {
  constructor(game) {
    this.game = game;
  }

  draw() {
    const { game } = this;
    const [{ leftOver }, dialog] = [game.betting.slip, byId("left-over")];
    if (!leftOver || !game.hasOpened) return;
    const wagers = wagersOf(leftOver.wagers, game.session.currency);
    const answer = (isWanted, notice) => {
      dialog.close();
      game.betting.slip.settleLeftOver(isWanted);
      if (isWanted) game.betting.send();
      else game.warn(notice);
    };
    if (!game.isOpen || game.table.round.round !== leftOver.round) return answer(false, t("left_over.too_late", { wagers }));
    // A change of rules or a reality check comes first.
    if (game.isHeld) return dialog.close();
    if (dialog.open) return;
    const choices = [
      h("button", { autofocus: true, onclick: () => answer(false, t("left_over.dropped")) }, t("left_over.drop")),
      h("button", { onclick: () => answer(true) }, t("left_over.send")),
    ];
    const body = h("div", { class: "panel-body" }, h("p", {}, t("left_over.question", { wagers })), h("p", { class: "choices" }, choices));
    show(dialog, h("div", { class: "panel-head" }, h("h2", { id: "left-over-title" }, t("left_over.title"))), body);
    dialog.showModal();
  }
}
