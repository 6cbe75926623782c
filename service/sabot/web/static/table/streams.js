// Decides which of a browser's table pages may keep a stream open. Over HTTP/1.1 a browser makes at most six
// connections to a host, and bets need some of them. The pages that the player used last get the streams.
//
// Web Locks would need https, and would keep the page out of the back/forward cache.

import { newKey } from "../common/api.js";

const isMultiplexed = /^h[23]/.test(performance.getEntriesByType("navigation")[0]?.nextHopProtocol ?? "");
// The server allows a player eight.
const MOST_STREAMS = isMultiplexed ? 7 : 4;
// A page with a stream repeats its claim whenever the server writes. One that has crashed is forgotten.
const CLAIM_MS = 12000;

export class Streams {
  #id = newKey();
  #rank = Date.now();
  #others = new Map();
  #channel = null;
  onChange = () => {};

  constructor() {
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => this.#promote(), true);
    document.addEventListener("visibilitychange", () => document.hidden || this.#promote());
    addEventListener("pageshow", () => this.#join());
    addEventListener("pagehide", () => this.#leave());
    this.#join();
  }

  // False while the page is in the back/forward cache.
  get isShown() {
    return this.#channel !== null;
  }

  get mayHold() {
    const isAhead = ({ id, rank, heardAt }) =>
      performance.now() - heardAt < CLAIM_MS && (rank > this.#rank || (rank === this.#rank && id > this.#id));
    return [...this.#others.values()].filter(isAhead).length < MOST_STREAMS;
  }

  claim() {
    this.#channel?.postMessage({ id: this.#id, rank: this.#rank });
  }

  #promote() {
    this.#rank = Math.max(Date.now(), ...[...this.#others.values()].map(({ rank }) => rank + 1));
    this.claim();
    this.onChange();
  }

  #join() {
    if (this.#channel) return;
    this.#channel = new BroadcastChannel("table streams");
    this.#channel.onmessage = ({ data }) => {
      if (data.rank === null) this.#others.delete(data.id);
      else this.#others.set(data.id, { ...data, heardAt: performance.now() });
      this.onChange();
    };
    this.#promote();
  }

  #leave() {
    this.#channel?.postMessage({ id: this.#id, rank: null });
    this.#channel?.close();
    this.#channel = null;
    this.onChange();
  }
}
