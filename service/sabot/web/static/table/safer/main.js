// Safer play: the clock and the session's net result, which are always in view, and the panel of limits and breaks.

import { byId, h, show } from "../../common/dom.js";
import { t, timeOfDay } from "../../common/language.js";
import { panel } from "../dialog.js";
import { linkTo } from "../menu.js";
import { redraw } from "../redraw.js";
import { confirmation } from "./confirmation.js";
import { breakForm, exclusionForm, exclusionInForce } from "./exclusion.js";
import { limitForm, limitsInForce } from "./limits.js";
import { RealityCheck } from "./reality-check.js";
import { Tally, signed } from "./tally.js";

export class Safer {
  #isStale = false;

  constructor(game) {
    this.game = game;
    this.tally = new Tally(game);
    this.check = new RealityCheck(game, this.tally);
    this.news = h("div", { id: "safer-news", role: "status" });
    [this.barred, this.summary, this.limits] = [h("div"), h("div"), h("div", { id: "own-limits" })];
    this.body = panel("safer", t("menu.safer"), () => this.#open());
    setInterval(() => game.table && !game.isOver && this.draw(), 500);
  }

  draw() {
    this.#drawBar();
    this.check.draw();
    if (!byId("safer").open) return;
    const { game } = this;
    redraw(this.summary, this.tally.summary());
    if (game.session.free_play) return;
    // What is used of a loss limit would give away the result of a deal that is under way.
    if (this.#isStale && !game.dealer.dealing) {
      this.#isStale = false;
      game.refreshSession();
    }
    redraw(this.barred, exclusionInForce(game.session.protection, game.now));
    redraw(this.limits, limitsInForce(game.session, this.#ask));
  }

  #drawBar() {
    const { minutes, totals } = this.tally;
    const length = minutes < 60 ? t("safer.bar_minutes", { minutes }) : t("safer.bar_hours", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
    const part = (id, name, text) => h("span", {}, h("span", { class: "unseen" }, `${name} `), h("span", { id }, text));
    redraw(
      byId("session-bar"),
      part("clock", t("safer.clock"), t("safer.bar_clock", { time: timeOfDay(this.game.now) })),
      part("session-length", t("safer.length"), length),
      h("span", {}, `${t("safer.bar_net")} `, h("b", { id: "net" }, totals ? signed(totals.net, this.game.session.currency) : "…")),
    );
  }

  #open() {
    const { game } = this;
    const { help } = game.session.links;
    const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);
    this.overview = h(
      "div",
      {},
      show(this.news),
      this.barred,
      section(t("safer.session"), this.summary, h("p", { class: "muted" }, t("safer.counts")), this.check.chooser()),
      game.session.free_play
        ? h("p", {}, t("safer.free_play"))
        : [
            section(t("safer.limits"), this.limits, limitForm(game, this.#ask)),
            section(t("safer.break"), breakForm(this.#ask)),
            section(t("safer.exclusion"), exclusionForm(this.#ask)),
          ],
      section(t("safer.support"), h("p", {}, t("help.risk")), help && linkTo("help", help)),
    );
    show(this.body, this.overview);
    this.#isStale = true;
    this.draw();
  }

  #ask = (request) => {
    const { game } = this;
    const asker = document.activeElement;
    const question = confirmation(game, request, (protection) => {
      question.remove();
      this.overview.hidden = false;
      if (!protection) return asker.focus();
      game.session.protection = protection;
      show(this.news, request.done && h("p", { class: "caution" }, request.done));
      this.body.focus();
      this.body.scrollTop = 0;
      game.draw();
    });
    this.overview.hidden = true;
    this.body.append(question);
    question.querySelector("h3").focus();
  };
}
