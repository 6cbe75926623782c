// Checks bets against their players' stake and loss limits, over all tables, in the order of ledger entries.

import { DAY_MS } from "./report.js";

// Takes all the bets, payouts and refunds of one account.
export function checkPlayerLimits(playerId, currency, usages, house) {
  const [staked, paid, openBets] = [new Map(), new Map(), new Map()];
  const add = (sums, day, amount) => sums.set(day, (sums.get(day) ?? 0n) + amount);

  function isPast({ limits }, today) {
    if (!limits || !Object.hasOwn(limits, currency)) return false;
    const date = new Date(today * DAY_MS);
    const starts = { day: today, week: today - ((date.getUTCDay() + 6) % 7), month: today - date.getUTCDate() + 1 };
    return Object.entries(limits[currency]).some(([kind, amounts]) =>
      Object.entries(amounts).some(([span, most]) => {
        let sum = 0n;
        for (let day = starts[span]; day <= today; day++) {
          sum += (staked.get(day) ?? 0n) - (kind === "loss" ? (paid.get(day) ?? 0n) : 0n);
        }
        return sum > BigInt(most);
      }),
    );
  }

  for (const { bet, call, amount, place } of usages.sort((a, b) => a.entry - b.entry)) {
    if (call === "bet") {
      const today = Math.floor(place.at / DAY_MS);
      openBets.set(bet, [today, amount]);
      add(staked, today, amount);
      if (!house.protections.get(playerId).around(place.at).every((each) => isPast(each, today))) continue;
      const message = `Bet ${bet} takes ${playerId} past a stake or loss limit.`;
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
