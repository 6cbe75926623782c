// Reads all that a bet's replay shows.

import { patiently } from "../../common/api.js";

// A remote wallet's balances are not in the log.
export const isRemote = (bet) => bet.balance_before === null;

// What staff have still to carry out at the wallet. It is negative if the player is to give money back.
async function owed(get, path) {
  const steps = new Map();
  for (let after; after !== null; ) {
    const page = await get(`${path}/adjustments`, { after, limit: 1000 });
    for (const step of page.adjustments) steps.set(step.seq, step);
    after = page.next;
  }
  const change = (step) => (step.type === "adjustment_carried_out" ? -steps.get(step.adjustment).compensation : step.compensation);
  return [...steps.values()].reduce((sum, step) => sum + change(step), 0);
}

export async function readRecord(api, id) {
  const get = (...request) => patiently(() => api.get(...request));
  const path = `/bets/${encodeURIComponent(id)}`;
  const record = await get(`${path}/recall`);
  if (!isRemote(record) || !record.adjustments.length) return record;
  // A link to one bet, or a launch for another table, may not read the steps.
  return { ...record, owed: await owed(get, path).catch((error) => (error.status === 403 ? null : Promise.reject(error))) };
}
