// The player's balance. A change waits for the cards, because it would give the result away.

import { patiently } from "../common/api.js";

const WALLET_RETRY_MS = 30000;

export class Purse {
  // Undefined until it is known, and null while a remote wallet does not answer.
  balance = undefined;
  isRemote = false;
  #pushes = 0;
  #retry = null;

  constructor(game) {
    this.game = game;
  }

  // Takes a `balances` frame, which is null with a remote wallet.
  takeAll(balances) {
    this.isRemote = !balances;
    if (balances) this.take(balances[this.game.session.currency] ?? 0);
  }

  take(balance) {
    this.#pushes++;
    // Null means that a remote wallet moved money and gave no balance.
    if (balance === null) this.askWallet();
    else this.game.inTurn(() => (this.balance = balance));
  }

  // The view cannot know a remote wallet's balance until money moves.
  async askWallet() {
    if (!this.isRemote) return;
    clearTimeout(this.#retry);
    const { api, session, onRefused } = this.game;
    const [path, pushes] = [`/players/${encodeURIComponent(session.player_id)}/balances`, this.#pushes];
    // Keep showing the table while the wallet is down.
    const ask = () => api.get(path).catch((error) => (error.code?.startsWith("wallet_") ? {} : Promise.reject(error)));
    const reply = await patiently(ask).catch(onRefused);
    if (!reply || pushes !== this.#pushes) return;
    this.game.inTurn(() => (this.balance = reply.balances?.[session.currency] ?? null));
    if (!reply.balances) this.#retry = setTimeout(() => pushes === this.#pushes && this.askWallet(), WALLET_RETRY_MS);
  }
}
