// The player's bets, newest first, read from the server a page at a time.

import { patiently } from "../../common/api.js";

const PAGE_SIZE = 20;

export class Pages {
  #bets = new Map();
  // The cursor of the next page: undefined before the first page, and null after the last.
  #next;
  isReading = false;
  problem = null;

  // `to` is the time before which the bets were placed, or null for all of them.
  constructor(game, to) {
    Object.assign(this, { game, to });
  }

  get hasMore() {
    return this.#next !== null;
  }

  // At this table, the game's own copy of a bet comes first. It is more recent, and has no result until the cards have been shown.
  get bets() {
    const { history, table } = this.game;
    const live = new Map([...history.bets].filter(([, bet]) => bet.table === table.id));
    const read = [...this.#bets.values()];
    const from = this.hasMore ? (read.at(-1)?.placed_at ?? Infinity) : 0;
    const isNew = (bet) => !this.#bets.has(bet.bet) && bet.placed_at >= from && bet.placed_at < (this.to ?? Infinity);
    return [...[...live.values()].filter(isNew).reverse(), ...read.map((bet) => live.get(bet.bet) ?? bet)].sort(
      (a, b) => b.placed_at - a.placed_at,
    );
  }

  async readMore() {
    const { api, session } = this.game;
    const query = { order: "newest", limit: PAGE_SIZE, to: this.to, after: this.#next };
    [this.isReading, this.problem] = [true, null];
    try {
      const page = await patiently(() => api.get(`/players/${encodeURIComponent(session.player_id)}/bets`, query));
      for (const bet of page.bets) this.#bets.set(bet.bet, bet);
      this.#next = page.next;
    } catch (problem) {
      this.problem = problem;
    }
    this.isReading = false;
  }
}
