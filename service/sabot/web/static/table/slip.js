// The chips that are on the layout but not yet bet, and the one bet that is being sent.

import { newKey } from "../common/api.js";
import { remember, remembered } from "./launch.js";

export function sum(wagers) {
  const stakes = {};
  for (const [spot, stake] of wagers) stakes[spot] = (stakes[spot] ?? 0) + stake;
  return stakes;
}

export const total = (stakes) => Object.values(stakes).reduce((a, b) => a + b, 0);

export class Slip {
  chips = [];

  constructor(api, path, session) {
    const name = `bet ${session.operator} ${path} ${session.currency} ${session.player_id}`;
    Object.assign(this, { api, path, session, name });
    // The bet is stored with its idempotency key, so that sending it again after a reload cannot place it twice.
    this.sending = remembered(this.name);
  }

  // Synchronous, so that a second click finds no chips.
  seal(round) {
    if (this.sending || !this.chips.length) return false;
    this.sending = { round, wagers: sum(this.chips.splice(0)), key: newKey() };
    remember(this.name, this.sending);
    return true;
  }

  async send(onRetry) {
    const { round, wagers, key } = this.sending;
    const body = { player_id: this.session.player_id, currency: this.session.currency, wagers };
    const forget = () => remember(this.name, (this.sending = null));
    try {
      const receipt = await this.api.post(`${this.path}/rounds/${round}/bets`, body, key, onRetry);
      forget();
      return receipt;
    } catch (error) {
      // After a 401 the bet's outcome is still unknown, so keep the bet for the next session.
      if (error.status !== 401) forget();
      throw error;
    }
  }
}
