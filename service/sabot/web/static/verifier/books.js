// The cashier's and the house's streams, and all that must agree across an operator's streams (docs/books.md).

import { Accounts } from "./accounts.js";

// Give it the house stream first, then the cashier, then the tables.
export class Books {
  constructor(report) {
    this.report = report;
    this.accounts = new Accounts(report);
  }

  // Each account's `{ player_id, currency, entry, balance }`, once `finish` has run.
  get balances() {
    return [];
  }

  async see(streamName, event) {
    this.accounts.apply(event);
  }

  async finish({ isWhole }) {}
}
