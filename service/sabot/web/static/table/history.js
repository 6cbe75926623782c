// The player's own bets.

export class History {
  bets = new Map();
  isRead = false;
  #from;

  // The first reading goes back to the time `from`.
  constructor(api, session, from) {
    Object.assign(this, { api, session });
    this.#from = from;
  }

  // Returns the bets from the oldest one that may have changed since the last reading.
  async read() {
    const [path, from] = [`/players/${encodeURIComponent(this.session.player_id)}/bets`, this.#from];
    const found = [];
    for (let after; after !== null; ) {
      const page = await this.api.get(path, { from, after, limit: 1000 });
      found.push(...page.bets);
      after = page.next;
    }
    const next = found.find((bet) => bet.status === "placed") ?? found.at(-1);
    if (next && from === this.#from) this.#from = next.placed_at;
    return found;
  }

  // A bet that has ended never changes, so a reply that was overtaken by a frame does no harm.
  keep(bet) {
    if ((this.bets.get(bet.bet)?.status ?? "placed") === "placed") this.bets.set(bet.bet, bet);
  }

  #standing(table, round) {
    return [...this.bets.values()].filter((bet) => bet.table === table && bet.round === round && bet.status !== "cancelled");
  }

  on(table, round, currency = this.session.currency) {
    return this.#standing(table, round).filter((bet) => bet.currency === currency);
  }

  currenciesOn(table, round) {
    return this.#standing(table, round).map((bet) => bet.currency);
  }
}
