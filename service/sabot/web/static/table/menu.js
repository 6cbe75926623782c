// The menu: the operator's links, and fair play with the player's seed and the house's commitments.

import { byId, h, show } from "../common/dom.js";
import { refusalOf } from "../common/game-words.js";
import { t } from "../common/language.js";
import { panel } from "./dialog.js";
import { repaint, say } from "./paint.js";

// The lobby replaces the casino's whole page. The others must not interrupt the game.
export const linkTo = (name, href) => h("a", { href, target: name === "lobby" ? "_top" : "_blank", rel: "noopener" }, t(`link.${name}`));

export class Menu {
  constructor(game) {
    this.game = game;
    const links = ["lobby", "terms", "privacy", "help"].filter((name) => game.session.links?.[name]);
    const field = h("input", { id: "seed", maxlength: 1024, autocomplete: "off", required: true });
    show(
      panel("menu", t("menu.menu"), () => this.draw()),
      links.length > 0 && h("ul", { class: "links" }, links.map((name) => h("li", {}, linkTo(name, game.session.links[name])))),
      h("h3", {}, t("fair.title")),
      h("p", {}, t("fair.about")),
      h(
        "form",
        { onsubmit: (event) => this.#addSeed(event, field) },
        h("label", { for: "seed" }, t("fair.seed")),
        h("div", { class: "inline" }, field, h("button", {}, t("fair.add"))),
        h("p", { id: "seed-notice", role: "status" }),
      ),
      h("dl", { id: "commitments" }),
      h("p", {}, h("button", { id: "verify-shoe", onclick: () => game.verifyShoe() }, t("fair.verify")), " ", h("span", { id: "verified" })),
      h("p", { class: "muted" }, t("fair.offline"), " ", h("a", { href: "verifier", target: "_blank", rel: "noopener" }, t("fair.verifier"))),
    );
  }

  async #addSeed(event, field) {
    event.preventDefault();
    const seed = field.value;
    field.value = "";
    try {
      say("seed-notice", t("fair.added", { shoe: await this.game.addSeed(seed) }));
    } catch (error) {
      field.value = seed;
      say("seed-notice", refusalOf(error));
    }
    this.draw();
  }

  draw() {
    if (!byId("menu").open) return;
    const { table, checks, board, tableId } = this.game;
    const { live_shoe: live, next_shoe: next } = table;
    const row = (name, value) => [h("dt", {}, name), h("dd", {}, h("code", {}, value))];
    const seeds = checks.seeds.filter(({ shoe }) => shoe === live?.shoe || shoe === next?.shoe);
    repaint(
      byId("commitments"),
      live && row(t("fair.live", live), live.commitment),
      next && row(t("fair.next", { shoe: next.shoe, count: next.client_seeds }), next.commitment),
      seeds.map((each) => row(t("fair.own", each), each.seed)),
      row(t("fair.key"), checks.keys),
    );
    const rounds = board?.rounds ?? [];
    const verified = rounds.filter((round) => checks.state(tableId, round) === "verified").length;
    say("verified", t("fair.count", { verified, coups: rounds.length }));
  }
}
