// A player's protection: the limits in force, and the rules for changing it (docs/books.md).

import { canonical } from "./json.js";
import { DAY_MS } from "./report.js";

const nameOfLimit = ({ currency, kind, span }) => `${currency} ${kind} ${span}`;

const listLimits = (limits = {}) =>
  Object.entries(limits).flatMap(([currency, kinds]) =>
    Object.entries(kinds).flatMap(([kind, spans]) => Object.entries(spans).map(([span, amount]) => ({ currency, kind, span, amount }))),
  );

// By name. A raise replaces its limit once it is due, and without an amount it removes the limit.
function ownLimitsAt({ own_limits, raises = [] }, at) {
  const latest = new Map([...listLimits(own_limits), ...raises.filter((each) => each.due_at <= at)].map((each) => [nameOfLimit(each), each]));
  return new Map([...latest].filter(([, each]) => each.amount));
}

export const limitsInForce = (protection, at) => [...listLimits(protection.limits), ...ownLimitsAt(protection, at).values()];

export const isBarredAt = (protection, at) =>
  protection.suspended || at < Math.max(protection.excluded_until ?? 0, protection.own_exclusion?.until ?? 0);

export const currenciesOfProtection = ({ limits, own_limits, raises = [] }) =>
  new Set([...Object.keys({ ...limits, ...own_limits }), ...raises.map((each) => each.currency)]);

export function isThePlayersOwn({ before, after }) {
  const ofOperator = (each) => canonical([each.excluded_until ?? null, each.suspended ?? false, each.limits ?? {}]);
  return ofOperator(before) === ofOperator(after);
}

// `earlier` is the player's protection by the log.
export function checkProtectionChange({ player_id, before, after, approval }, earlier, at, report) {
  const raises = after.raises ?? [];
  report.check(canonical(before) === canonical(earlier), "wrong_setting", `The protection of ${player_id} was not what "before" says.`);
  report.check(new Set(raises.map(nameOfLimit)).size === raises.length, "wrong_setting", `${player_id} has two raises of one limit.`);
  const stands = (until) => (until(after) ?? 0) >= (until(earlier) ?? 0);
  const isKept = (approval !== undefined || stands((each) => each.excluded_until)) && stands((each) => each.own_exclusion?.until);
  report.check(isKept, "protection_ignored", `The exclusion of ${player_id} is shortened.`);
  const [limits, waiting] = [ownLimitsAt(after, at), new Set((earlier.raises ?? []).map((each) => canonical(each)))];
  const hasWaited =
    [...ownLimitsAt(earlier, at)].every(([name, { amount }]) => limits.get(name)?.amount <= amount) &&
    raises.every((each) => each.due_at >= at + DAY_MS || waiting.has(canonical(each)));
  report.check(hasWaited, "protection_ignored", `A limit that ${player_id} chose is loosened in less than 24 hours.`);
}
