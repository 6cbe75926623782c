// The chips that are on the layout but not yet bet, and the one bet that is being sent.

import { newKey } from "../common/api.js";
import { remember, remembered } from "./launch.js";

export function sum(wagers) {
  const stakes = {};
  for (const [spot, stake] of wagers) stakes[spot] = (stakes[spot] ?? 0) + stake;
  return stakes;
}

export const total = (stakes) => Object.values(stakes).reduce((a, b) => a + b, 0);
export const stakesOf = (bets) => sum(bets.flatMap((bet) => Object.entries(bet.wagers)));

export class Slip {
  // Each move is a list of [spot, stake], which Undo takes back together.
  moves = [];
  sending = null;
  // A bet that another session left unanswered. Only the player may send it again.
  leftOver = null;

  constructor(api, path, session) {
    const name = `bet ${session.operator} ${path} ${session.currency} ${session.player_id}`;
    Object.assign(this, { api, path, session, name });
    // The bet is stored with its idempotency key, so that sending it again after a reload cannot place it twice.
    const stored = remembered(name);
    this[stored?.token === api.credential ? "sending" : "leftOver"] = stored;
  }

  get laid() {
    return sum(this.moves.flat());
  }

  // Synchronous, so that a second click finds no chips.
  seal(round) {
    this.#store({ round, wagers: this.laid, key: newKey() });
    this.moves = [];
  }

  settleLeftOver(isWanted) {
    this.#store(isWanted ? this.leftOver : null);
    this.leftOver = null;
  }

  #store(bet) {
    this.sending = bet && { ...bet, token: this.api.credential };
    remember(this.name, this.sending);
  }

  async send(onRetry) {
    const { round, wagers, key } = this.sending;
    const body = { player_id: this.session.player_id, currency: this.session.currency, wagers };
    try {
      const receipt = await this.api.post(`${this.path}/rounds/${round}/bets`, body, key, onRetry);
      this.#store(null);
      return receipt;
    } catch (error) {
      // After a 401 the bet's outcome is still unknown, so it stays for the next session to ask about.
      if (error.status === 401) throw error;
      this.#store(null);
      this.moves.unshift(...Object.entries(wagers).map((wager) => [wager]));
      throw error;
    }
  }
}
