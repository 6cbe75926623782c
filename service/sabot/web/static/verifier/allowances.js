// Checks bets and deposits against their players' limits, over all tables, in the order of ledger entries.

import { dayOf, firstDayOf } from "./days.js";
import { limitsInForce } from "./protection.js";

// Takes all the bets, payouts, refunds and deposits of one account.
export function checkPlayerLimits(playerId, currency, usages, house) {
  const [staked, paid, deposited, openBets] = [new Map(), new Map(), new Map(), new Map()];
  const add = (sums, day, amount) => sums.set(day, (sums.get(day) ?? 0n) + amount);

  function isPast({ kind, span, amount }, today) {
    let sum = 0n;
    for (let day = firstDayOf(span, today); day <= today; day++) {
      sum += ((kind === "deposit" ? deposited : staked).get(day) ?? 0n) - (kind === "loss" ? (paid.get(day) ?? 0n) : 0n);
    }
    return sum > BigInt(amount);
  }

  for (const { bet, call, amount, place } of usages.sort((a, b) => a.entry - b.entry)) {
    if (call === "bet" || call === "deposit") {
      const [today, isDeposit] = [dayOf(house.offsets, place.at), call === "deposit"];
      if (!isDeposit) openBets.set(bet, [today, amount]);
      add(isDeposit ? deposited : staked, today, amount);
      const applies = (limit) => limit.currency === currency && (limit.kind === "deposit") === isDeposit;
      const forbids = (protection) => limitsInForce(protection, place.at).some((limit) => applies(limit) && isPast(limit, today));
      if (!house.protections.get(playerId).around(place.at).every(forbids)) continue;
      const message = isDeposit ? `A deposit takes ${playerId} past a deposit limit.` : `Bet ${bet} takes ${playerId} past a stake or loss limit.`;
      house.accuse(place, "protection_ignored", message, { [currency]: Number(amount) });
    } else if (openBets.has(bet)) {
      const [day, stake] = openBets.get(bet);
      openBets.delete(bet);
      // A late payout of just the stake may be a refund, which is the reading that allows the most.
      if (call === "rollback" || (!call && amount === stake)) add(staked, day, -stake);
      else add(paid, day, amount);
    }
  }
}
