// At intervals, tells the player how long they have played and what it has cost, and holds betting until they answer.

import { byId, h, show } from "../../common/dom.js";
import { t } from "../../common/language.js";
import { remember, remembered } from "../launch.js";
import { redraw } from "../redraw.js";
import { MINUTE_MS, duration } from "./tally.js";

const INTERVALS_MINUTES = [10, 15, 30, 60, 120];

export class RealityCheck {
  #isHolding = false;

  constructor(game, tally) {
    Object.assign(this, { game, tally });
    const { operator, player_id: player, started_at: startedAt } = game.session;
    this.names = { minutes: `reality-minutes ${operator} ${player}`, answer: `reality-answer ${operator} ${player} ${startedAt}` };
    this.chosenMinutes = remembered(this.names.minutes, "localStorage");
    this.answeredAt = remembered(this.names.answer) ?? tally.startedAt;
    this.summary = h("div");
    this.dialog = this.#build();
    byId("game").append(this.dialog);
  }

  // The player can only shorten the operator's interval.
  get minutes() {
    return Math.min(this.chosenMinutes ?? Infinity, this.game.session.reality_check_minutes);
  }

  // The check covers the table, so it waits until the player has seen the result of their bets.
  get #isBetweenRounds() {
    const { history, dealer, table, coup } = this.game;
    const isUndecided = (bet) => bet.table === table.id && bet.status === "placed" && bet.round > (coup?.round ?? 0);
    return !dealer.isResultFresh && ![...history.bets.values()].some(isUndecided);
  }

  chooser() {
    const longest = this.game.session.reality_check_minutes;
    const offered = [...new Set([...INTERVALS_MINUTES.filter((minutes) => minutes < longest), longest, this.minutes])];
    const option = (minutes) => h("option", { value: minutes, selected: minutes === this.minutes }, duration(minutes));
    const onchange = ({ target }) => remember(this.names.minutes, (this.chosenMinutes = Number(target.value)), "localStorage");
    const select = h("select", { id: "reality-minutes", onchange }, offered.sort((a, b) => a - b).map(option));
    return h("label", { class: "field" }, t("safer.check_interval"), select);
  }

  draw() {
    const { game, dialog } = this;
    // The player may finish betting on a round that they have begun.
    const isBetting = game.solo?.isBusy || (game.isOpen && (game.betting.slip.sending || game.betting.bets.length > 0));
    const isDue = game.now >= this.answeredAt + this.minutes * MINUTE_MS;
    this.#isHolding ||= isDue && game.history.isRead && !isBetting;
    game.hold("reality-check", this.#isHolding);
    // Escape closes a dialog but is no answer, so the check opens again.
    if (this.#isHolding && !dialog.open && this.#isBetweenRounds) dialog.showModal();
    if (dialog.open) redraw(this.summary, this.tally.summary());
  }

  #build() {
    const { lobby } = this.game.session.links;
    const button = (id, text, onclick) => h("button", { id, onclick }, text);
    const body = h("div", { class: "panel-body", tabindex: 0, role: "group", "aria-labelledby": "reality-title" });
    // With no lobby to go to, the game stays covered and held.
    const stop = () => show(body, h("p", { role: "status" }, t("safer.stopped")), this.summary).focus();
    show(
      body,
      h("p", { id: "reality-question" }, t("safer.check_question")),
      this.summary,
      h(
        "div",
        { class: "buttons even" },
        lobby ? h("a", { id: "reality-leave", href: lobby, target: "_top" }, t("safer.leave")) : button("reality-leave", t("safer.leave"), stop),
        button("reality-continue", t("safer.continue"), () => this.#answer()),
        button("reality-history", t("safer.see_history"), () => byId("open-recall").click()),
        button("reality-limits", t("menu.safer"), () => byId("open-safer").click()),
      ),
    );
    const labels = { role: "alertdialog", "aria-labelledby": "reality-title", "aria-describedby": "reality-question" };
    return h(
      "dialog",
      { id: "reality-check", ...labels, oncancel: (event) => event.preventDefault() },
      h("div", { class: "panel-head" }, h("h2", { id: "reality-title", tabindex: -1, autofocus: true }, t("safer.check"))),
      body,
    );
  }

  #answer() {
    remember(this.names.answer, (this.answeredAt = this.game.now));
    this.#isHolding = false;
    this.dialog.close();
    this.draw();
  }
}
