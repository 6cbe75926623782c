// At a table with seats: sitting, leaving, and dealing or passing the shoe.

import { byId, h } from "../common/dom.js";
import { t } from "../common/language.js";
import { personalBar } from "./bars.js";
import { repaint } from "./paint.js";

// The server frees the seat once the player has had no page open on the table for this long.
const HOLD_SECONDS = 120;

export class Seats {
  constructor(game) {
    this.game = game;
  }

  async #act(path) {
    const { game } = this;
    const body = { player_id: game.session.player_id, ...(path === "/sit" && { hold_seconds: HOLD_SECONDS }) };
    await game.api.post(game.path + path, body).then(() => game.tell(""), (error) => game.refused(error));
  }

  draw() {
    const { seats, round, betting_seconds: seconds } = this.game.table;
    if (!seats) return;
    const mine = seats.find((seat) => seat.player_id === this.game.session.player_id);
    const free = seats.filter((seat) => !seat.taken).length;
    const words = mine ? t(mine.holds_shoe ? "seat.with_shoe" : "seat.mine", mine) : t("seat.free", { free, seats: seats.length });
    const actions = {
      "seat.sit": !mine && free > 0 && !personalBar(this.game) && "/sit",
      "action.deal": mine?.holds_shoe && !seconds && round?.status === "open" && `/rounds/${round.round}/deal`,
      "seat.pass": mine?.holds_shoe && "/pass",
      "seat.leave": mine && "/leave",
    };
    const buttons = Object.entries(actions)
      .filter(([, path]) => path)
      .map(([code, path]) => h("button", { class: path === "/sit" && "primary", "data-path": path, onclick: () => this.#act(path) }, t(code)));
    const hadFocus = byId("seats").contains(document.activeElement);
    repaint(byId("seats"), h("span", {}, words), buttons);
    if (hadFocus && !byId("seats").contains(document.activeElement)) byId("seats").querySelector("button")?.focus();
  }
}
