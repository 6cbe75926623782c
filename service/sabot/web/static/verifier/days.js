// The operator's days, from the offsets in its log. An offset is `[from, minutes ahead of UTC]`.

import { DAY_MS } from "./report.js";

export const offsetsThrough = (offsets, at) => offsets.filter(([from]) => from <= at);

export const dayOf = (offsets, at) => Math.floor((at + 60_000 * (offsets.findLast(([from]) => from <= at)?.[1] ?? 0)) / DAY_MS);

// Weeks start on Monday.
export function firstDayOf(span, today) {
  const date = new Date(today * DAY_MS);
  return today - { day: 0, week: (date.getUTCDay() + 6) % 7, month: date.getUTCDate() - 1 }[span];
}
