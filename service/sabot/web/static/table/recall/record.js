// Reads all that a bet's replay shows.

import { patiently } from "../../common/api.js";

// A remote wallet's balances are not in the log.
export const isRemote = (bet) => bet.balance_before === null;

export const readRecord = (api, id) => patiently(() => api.get(`/bets/${encodeURIComponent(id)}/recall`));
