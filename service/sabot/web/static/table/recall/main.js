// The player's past bets: a list, and the replay of the one that they choose.

import { byId, h, show } from "../../common/dom.js";
import { refusalOf, spotName } from "../../common/game-words.js";
import { dateTime, money, t } from "../../common/language.js";
import { panel } from "../dialog.js";
import { redraw } from "../redraw.js";
import { Pages } from "./pages.js";
import { proofButtons } from "./proof.js";
import { readRecord } from "./record.js";
import { outcomeOf, replay } from "./replay.js";

// Takes the value of a date field, and gives the end of that day on this device.
function endOf(day) {
  const date = new Date(`${day}T00:00`);
  return day ? Math.max(date.setDate(date.getDate() + 1) || 0, 1) : null;
}

export class Recall {
  #pages = null;
  // The bet that is replayed: its id, the status at which its record was asked for, and that record or a problem.
  #chosen = null;

  constructor(game) {
    this.game = game;
    this.day = h("input", { type: "date", id: "recall-day", max: "9999-12-31", onchange: () => this.#start() });
    this.rows = h("div", { id: "history" });
    this.list = h("div", {}, h("label", { class: "recall-day" }, t("recall.up_to"), this.day), this.rows);
    this.replay = h("div", { id: "replay" });
    this.body = panel("recall", t("menu.recall"), () => {
      this.day.value = "";
      this.#start();
    });
    show(this.body, this.list, this.replay);
  }

  draw() {
    if (!byId("recall").open) return;
    [this.list.hidden, this.replay.hidden] = [Boolean(this.#chosen), !this.#chosen];
    if (this.#chosen) this.#drawReplay();
    else this.#drawList();
  }

  #start() {
    [this.#pages, this.#chosen] = [new Pages(this.game, endOf(this.day.value)), null];
    this.#readMore();
  }

  #readMore() {
    if (this.#pages.isReading) return;
    this.#pages.readMore().then(() => this.draw());
    this.draw();
  }

  #drawList() {
    const { bets, hasMore, isReading, problem } = this.#pages;
    const more = { id: "older-bets", "aria-disabled": String(isReading), onclick: () => this.#readMore() };
    redraw(
      this.rows,
      bets.length > 0 && h("ol", {}, bets.map((bet) => h("li", {}, this.#row(bet)))),
      problem && h("p", { role: "alert" }, refusalOf(problem)),
      hasMore && h("button", more, isReading ? t("recall.loading") : t("recall.older")),
      !hasMore && !bets.length && h("p", { class: "muted" }, t("recall.none")),
    );
  }

  #row(bet) {
    const wagers = Object.entries(bet.wagers).map(([spot, stake]) => `${spotName(spot)} ${money(stake, bet.currency)}`);
    return h(
      "button",
      { id: `bet-${bet.bet}`, onclick: () => this.#choose(bet.bet) },
      h("strong", {}, outcomeOf(bet)),
      h("span", {}, wagers.join(" · ")),
      h("small", { class: "muted" }, dateTime(bet.placed_at)),
      this.game.checks.mark(bet.table, bet.round, bet.bet),
    );
  }

  #choose(id) {
    this.#chosen = { id };
    this.draw();
    this.body.scrollTop = 0;
    byId("back-to-bets").focus();
  }

  #goBack() {
    const { id } = this.#chosen;
    this.#chosen = null;
    this.draw();
    byId(`bet-${id}`)?.focus();
  }

  #drawReplay() {
    const chosen = this.#chosen;
    const bet = this.#pages.bets.find((each) => each.bet === chosen.id);
    if (chosen.status !== bet.status) this.#readRecord(chosen, bet.status);
    // The server's record of a bet in play could give the result away before its cards are shown.
    const record = bet.status === "placed" ? bet : chosen.record;
    redraw(
      this.replay,
      h("button", { id: "back-to-bets", onclick: () => this.#goBack() }, t("recall.back")),
      record ? replay(record) : !chosen.problem && h("p", { class: "muted" }, t("recall.loading")),
      record && proofButtons(this.game.checks, record, (problem) => this.#note({ problem })),
      chosen.problem && h("p", { role: "alert" }, refusalOf(chosen.problem)),
    );
  }

  async #readRecord(chosen, status) {
    chosen.status = status;
    if (status === "placed") return;
    const reading = readRecord(this.game.api, chosen.id);
    this.#note(await reading.then((record) => ({ record }), (problem) => ({ problem })), chosen);
  }

  #note(news, chosen = this.#chosen) {
    Object.assign(chosen ?? {}, news);
    this.draw();
  }
}
