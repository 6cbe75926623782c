// The rules of this table, in words. They are made from the table's own settings, so they cannot disagree with it.

import { patiently } from "../../common/api.js";
import { byId, h, show } from "../../common/dom.js";
import { t } from "../../common/language.js";
import { panel } from "../dialog.js";
import { drawing } from "./drawing.js";
import { about, cards, interruptions, playing, roads, shoe } from "./topics.js";
import { wagers } from "./wagers.js";

export class Help {
  // The rules whose odds were last asked for, and those odds: null until they come, false if they were refused.
  #askedFor = null;
  #odds = null;
  #drawn = null;

  constructor(game) {
    this.game = game;
    this.body = panel("help", t("menu.help"), () => {
      if (this.#odds === false) this.#askedFor = null;
      this.draw();
    });
  }

  draw() {
    if (!byId("help").open) return;
    const { table, session, limits } = this.game;
    this.#askOdds(JSON.stringify(table.rules));
    const terms = (of) => JSON.stringify([of.rules, of.limits]);
    const nextRound = { rules: table.rules, limits: table.next_limits ?? table.limits };
    const coming = [
      terms(nextRound) !== terms(table) && t("help.limits_will_change"),
      table.next_shoe && terms(table.next_shoe) !== terms(nextRound) && t("help.will_change"),
    ].filter(Boolean);
    // Redraw only after a change, so that the reader keeps their place.
    const state = JSON.stringify([terms(table), coming, this.#odds, session.links]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const topics = {
      playing: playing(table, session),
      cards: cards(),
      wagers: wagers(table, limits, session.currency, this.#odds),
      drawing: drawing(table.rules.drawing),
      shoe: shoe(table),
      roads: roads(),
      interruptions: interruptions(table),
      about: about(table, session),
    };
    show(
      this.body,
      coming.map((text) => h("p", { class: "caution" }, text)),
      Object.entries(topics).map(([name, content]) =>
        h("section", { id: `help-${name}` }, h("h3", {}, t(`help.title.${name}`)), content),
      ),
    );
  }

  async #askOdds(rules) {
    if (rules === this.#askedFor) return;
    [this.#askedFor, this.#odds] = [rules, null];
    const { api, path } = this.game;
    const odds = await patiently(() => api.get(`${path}/odds`)).then(({ spots }) => spots, () => false);
    if (rules !== this.#askedFor) return;
    this.#odds = odds;
    this.draw();
  }
}
