// The proofs of coups and of the player's bets. The view pushes them, and any that it does not push is fetched.

import { patiently, pause } from "../common/api.js";

const [MOST_KEPT, WAIT_MS] = [200, 8000];

const seqOf = ({ line }) => JSON.parse(line).seq;

export class Proofs {
  #seedHashes = [];
  #latest = null;
  #pushed = new Map();
  #waiting = new Map();
  #fetches = Promise.resolve();

  constructor(api, table) {
    Object.assign(this, { api, table });
  }

  takeSeeds({ seed_hashes: hashes }) {
    this.#seedHashes = hashes;
  }

  takeCoup({ round, proof }) {
    this.#latest = { round, proof: { ...proof, seed_hashes: this.#seedHashes } };
    this.#keep(`${this.table} ${round} `, this.#latest.proof);
  }

  // A bet's lines are proved against the checkpoint of the coup's proof that came just before them.
  takeBet({ round, bet, events }) {
    if (this.#latest?.round !== round) return;
    const { proof } = this.#latest;
    const merged = [...proof.events, ...events].sort((a, b) => seqOf(a) - seqOf(b));
    this.#keep(`${this.table} ${round} ${bet}`, { ...proof, events: merged });
  }

  #keep(name, proof) {
    this.#pushed.set(name, proof);
    if (this.#pushed.size > MOST_KEPT) this.#pushed.delete(this.#pushed.keys().next().value);
    this.#waiting.get(name)?.();
  }

  // Returns a proof's text. If the view should soon push the proof, wait for a while before fetching it.
  async get(table, round, bet = "", isComing = false) {
    const name = `${table} ${round} ${bet}`;
    if (isComing && !this.#pushed.has(name)) {
      const arrival = new Promise((resolve) => this.#waiting.set(name, resolve));
      await Promise.race([arrival, pause(WAIT_MS * (1 + Math.random()))]);
      this.#waiting.delete(name);
    }
    if (this.#pushed.has(name)) return JSON.stringify(this.#pushed.get(name));
    // Fetch one at a time, to stay within the rate limit.
    const fetched = this.#fetches.then(() => patiently(() => this.fetch(table, round, bet)));
    this.#fetches = fetched.catch(() => {});
    return fetched;
  }

  async fetch(table, round, bet) {
    return (await this.api.send(`/tables/${table}/rounds/${round}/proof`, { query: { bet } })).text();
  }
}
