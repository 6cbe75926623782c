// At the player's own table, Deal opens a round, bets the laid chips and deals.

import { newKey } from "../common/api.js";
import { refusalOf } from "../common/game-words.js";
import { t } from "../common/language.js";
import { isShutOut } from "./bars.js";

export class Solo {
  isBusy = false;

  constructor(game) {
    this.game = game;
  }

  get #hasBet() {
    return this.game.isOpen && this.game.betting.bets.length > 0;
  }

  get waitsForHouse() {
    return this.#hasBet && isShutOut(this.game);
  }

  get canDeal() {
    const { game } = this;
    const isPossible = game.takesChips || (this.#hasBet && !this.waitsForHouse);
    return isPossible && !this.isBusy && !game.isHeld && !game.betting.slip.sending && !game.dealer.isResultFresh;
  }

  async deal() {
    const { game } = this;
    if (game.betting.shortfall) return game.warn(game.betting.shortfall);
    this.isBusy = true;
    game.tell("");
    await this.#play().catch((error) => game.refused(error));
    this.isBusy = false;
    game.draw();
  }

  async #play() {
    const { game } = this;
    if (!game.isOpen) await this.#open();
    // A new shoe may have brought new rules, which the player must see first.
    if (!game.isOpen || game.isHeld) return;
    const { round } = game.table.round;
    if (game.betting.slip.moves.length && !game.bar && !(await game.betting.place())) return;
    await this.#post(`/rounds/${round}/deal`);
    game.tell("");
    await game.until(() => game.table.round.round > round || !game.isOpen);
  }

  async #open() {
    const { game } = this;
    const before = game.table.round?.round ?? 0;
    try {
      await this.#post("/rounds").catch(async (error) => {
        if (error.code !== "client_seed_needed") throw error;
        await game.addSeed(newKey());
        await this.#post("/rounds");
      });
    } catch (error) {
      // Another tab has opened the round.
      if (error.code !== "round_in_play" || game.isInPlay) throw error;
    }
    await game.until(() => game.table.round?.round > before);
  }

  #post(path) {
    const { game } = this;
    return game.api.post(game.path + path, {}, newKey(), (error) => game.warn(t("retry.waiting", { why: refusalOf(error) })));
  }
}
