// Deals each coup on the felt card by card, and leaves its result in view for a time.

import { pause } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { card, spotName } from "../common/game-words.js";
import { totalOf } from "../verifier/drawing.js";

const CARD_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 450;
const RESULT_MS = 2000;
const SIDES = ["player", "banker"];

function hand(side, cards, { total, won, fresh } = {}) {
  const faces = cards.map(card);
  if (fresh) faces.at(-1).classList.add("fresh");
  const slots = [0, 1].slice(cards.length).map(() => h("span", { class: "slot" }));
  return h(
    "div",
    { class: `hand ${side}${won ? " won" : ""}` },
    h("h2", {}, spotName(side), total != null && h("span", { class: "total" }, total)),
    h("div", { class: "cards" }, faces, slots),
  );
}

function showCoup(round) {
  const of = (side) => hand(side, round?.[side].cards ?? [], { total: round?.[side].total, won: round?.winner === side });
  show(byId("hands"), SIDES.map(of));
}

export class Dealer {
  // The latest round that is over and has been shown, and the one that is being dealt.
  coup = null;
  dealing = null;
  // Whether the spots still show what the coup paid.
  showsWagers = true;
  #waiting = 0;
  #seeing = null;

  constructor(game) {
    this.game = game;
    showCoup(null);
  }

  // True from the end of a round until the player has had time to see its result.
  get isResultFresh() {
    return this.#waiting > 0 || this.#seeing !== null;
  }

  clearWagers() {
    if (!this.isResultFresh) this.showsWagers = false;
  }

  // A coup that was over before the page opened is not dealt again.
  take(round, isLive) {
    this.#waiting++;
    this.game.inTurn(async () => {
      // Browsers slow a hidden tab's timers, and a table may be quicker than the show. Neither may leave the page behind.
      const hasTime = () => isLive && !document.hidden && this.#waiting < 3;
      if (hasTime()) await this.#seeing;
      if (isLive && round.winner) await this.#deal(round, hasTime);
      Object.assign(this, { coup: round, dealing: null, showsWagers: true });
      this.#waiting--;
      showCoup(round);
      if (isLive) this.#allowTime();
      if (round.winner) this.game.checks.check(this.game.tableId, round, null, true);
    });
  }

  async #deal(round, hasTime) {
    const dealt = { player: [], banker: [] };
    this.dealing = round;
    this.game.draw();
    for (const index of [0, 1, 2]) {
      for (const to of SIDES.filter((side) => round[side].cards[index])) {
        dealt[to].push(round[to].cards[index]);
        const of = (side) => hand(side, dealt[side], { fresh: side === to, total: dealt[side][1] && totalOf(dealt[side]) });
        show(byId("hands"), SIDES.map(of));
        if (CARD_MS && hasTime()) {
          this.game.sound.play("card");
          await pause(CARD_MS);
        }
      }
    }
  }

  #allowTime() {
    const seeing = pause(RESULT_MS).then(() => {
      if (this.#seeing === seeing) this.#seeing = null;
      this.game.draw();
    });
    this.#seeing = seeing;
  }
}
