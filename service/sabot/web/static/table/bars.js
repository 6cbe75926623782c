// Says what keeps this player from betting, and until when.

import { refusalOf } from "../common/game-words.js";
import { least } from "./layout.js";

// Such a player may not deal either.
export const isShutOut = ({ session: { protection }, now }) => Boolean(protection?.excluded_until > now || protection?.suspended);

// A bar that no frame lifts, so the session must be read again to see it end.
export function personalBar({ session, table, limits, now }) {
  const { excluded_until: until, exclusion_kind: kind, suspended, allowances = [] } = session.protection ?? {};
  if (until > now) return refusalOf({ code: "player_excluded", facts: { until, kind } });
  if (suspended) return refusalOf({ code: "player_suspended" });
  const smallest = Math.min(...Object.keys(table.rules.pays).map((spot) => least(limits, spot)));
  const isUsedUp = (each) =>
    each.currency === session.currency && each.kind !== "deposit" && each.until > now && each.amount - each.used < smallest;
  const [longest] = allowances.filter(isUsedUp).sort((a, b) => b.until - a.until);
  return longest ? refusalOf({ code: "player_limit_reached", facts: { ...longest, isUsedUp: true } }) : null;
}

export function tableBar({ session, table }) {
  if (table.status === "closed") return refusalOf({ code: "table_closed" });
  if (session.play_suspended) return refusalOf({ code: "play_suspended" });
  if (table.status === "paused" && table.round?.status !== "open") return refusalOf({ code: "table_paused" });
  if (!table.seats || table.seats.some((seat) => seat.player_id === session.player_id)) return null;
  return refusalOf({ code: table.seats.every((seat) => seat.taken) ? "table_full" : "not_seated" });
}
