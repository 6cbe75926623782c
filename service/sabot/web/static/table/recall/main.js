// The player's past bets.

import { byId, h, show } from "../../common/dom.js";
import { refusalOf } from "../../common/game-words.js";
import { exponentOf, t } from "../../common/language.js";
import { amount, moment, named } from "../../common/words.js";
import { panel } from "../dialog.js";

const MOST_SHOWN = 200;

export class Recall {
  constructor(game) {
    this.game = game;
    show(panel("recall", t("menu.recall")), h("div", { id: "history" }));
  }

  draw() {
    const onError = (error) => this.game.tell(refusalOf(error));
    const bets = [...this.game.history.bets.values()].filter((bet) => bet.placed_at >= this.game.history.start);
    const rows = bets.sort((a, b) => b.placed_at - a.placed_at).slice(0, MOST_SHOWN).map((bet) => this.#row(bet, onError));
    const [list, focused] = [h("ol", { tabindex: 0, "aria-label": "Your bets" }, rows), document.activeElement.id];
    const old = byId("history").querySelector("ol");
    // Redraw only after a change, and keep the reader's place.
    if (rows.length && old?.isEqualNode(list)) return;
    const scrolled = old?.scrollTop;
    show(byId("history"), rows.length ? list : h("p", { class: "muted" }, this.game.history.isRead ? "No bets in this time." : "Loading…"));
    if (bets.length > MOST_SHOWN) byId("history").append(h("p", { class: "muted" }, `The latest ${MOST_SHOWN}.`));
    list.scrollTop = scrolled;
    if (focused.startsWith("bet-")) byId(focused)?.focus({ preventScroll: true });
  }

  #row(bet, onError) {
    const money = (minor) => amount(minor, exponentOf(bet.currency));
    const wagers = Object.entries(bet.wagers).map(([spot, stake]) => `${named(spot)} ${money(stake)}`);
    const ending = { placed: "In play", cancelled: "Taken back", voided: "Refunded" }[bet.status];
    const state = this.game.checks.state(bet.table, bet.round, bet.bet);
    const closing = this.game.checks.closings.of(bet.table, bet.round);
    const save = (suffix) => (content) => {
      const href = URL.createObjectURL(new Blob([content]));
      h("a", { href, download: `${bet.table}-round-${bet.round}.${suffix}` }).click();
      URL.revokeObjectURL(href);
    };
    const link = (name, onclick) => h("button", { class: "link", id: `bet-${bet.bet}-${name}`, onclick }, name);
    return h(
      "li",
      {},
      h("span", {}, wagers.join(", ")),
      h("strong", {}, ending ?? (bet.payout ? `Paid ${money(bet.payout)} ${bet.currency}` : "Lost")),
      h("span", { class: "muted" }, `${bet.table}, round ${bet.round}`, h("br"), moment(bet.placed_at)),
      h(
        "span",
        {},
        this.game.checks.mark(bet.table, bet.round, bet.bet),
        !ending && [
          [undefined, "unchecked"].includes(state) && link("Verify", () => this.game.checks.check(bet.table, bet, bet)),
          link("Proof", () => this.game.checks.proofs.fetch(bet.table, bet.round, bet.bet).then(save("json"), onError)),
          closing && link("Checkpoint", () => save("checkpoint")(JSON.stringify(closing))),
        ],
      ),
    );
  }
}
