// Limits that change while a shoe is live (docs/log.md).

import { canonical } from "./json.js";

const withoutEmpty = (limits, name) => (Object.keys(limits[name] ?? {}).length ? limits : { ...limits, [name]: undefined });

// Applies `change(amounts, code)` to the limits of each currency. `code` is null for the table's own.
function inEachCurrency(limits, change) {
  const others = Object.entries(limits.other_currencies ?? {}).map(([code, amounts]) => [code, change(amounts, code)]);
  return { ...change(limits, null), other_currencies: Object.fromEntries(others) };
}

// New limits cannot name a spot that the table's latest `rules` have dropped, so that spot keeps what it had in `live`.
export function limitsForLiveShoe(limits, rules, live) {
  const liveIn = new Map([[null, live], ...Object.entries(live.other_currencies ?? {})]);
  return inEachCurrency(limits, (amounts, code) => {
    const kept = Object.entries(liveIn.get(code)?.spots ?? {}).filter(([spot]) => !rules.pays[spot]);
    return { ...amounts, spots: { ...amounts.spots, ...Object.fromEntries(kept) } };
  });
}

export const withoutMaxLoss = (limits) => inEachCurrency(limits, (amounts) => ({ ...amounts, max_loss: undefined }));

// Limits as text, in which a member that says nothing is left out.
export function textOfLimits(limits) {
  if (!limits) return null;
  const plain = withoutEmpty(inEachCurrency(limits, (amounts) => withoutEmpty(amounts, "spots")), "other_currencies");
  return canonical(JSON.parse(JSON.stringify({ ...plain, both_hands: plain.both_hands === false ? false : undefined })));
}
