// A period is typed in the chosen zone. An address holds its instants, so a link means the same to every colleague.

import { h } from "../common/dom.js";
import { field, wrong } from "./forms.js";
import { instantOf, wallTime, zone } from "./zones.js";

// Older links have a time in UTC, such as "2026-12-01T10:00".
function instant(text) {
  const ms = /^\d{1,15}$/.test(text) ? Number(text) : Date.parse(`${text}Z`);
  return isNaN(ms) ? undefined : ms;
}

export const periodIn = (query) => ({ from: instant(query.from), to: instant(query.to) });

const periodFault = ({ from, to }) => (from > to ? new Error("“From” is after “Until”.") : null);

// What to show in place of a list, if an address has an impossible period.
export const periodAlert = (period) => periodFault(period) && h("p", { role: "alert" }, wrong(periodFault(period)));

export const momentField = (label, name, ms, attributes) =>
  field(`${label} (${zone()})`, name, {
    type: "datetime-local", min: "1974-01-01T00:00", max: "2999-12-31T23:59", value: ms && wallTime(ms).slice(0, 16), ...attributes,
  });

export const periodFields = ({ from, to } = {}) => [momentField("From", "from", from), momentField("Until", "to", to)];

// A form's values, with `from` and `to` as instants.
export function withPeriod({ from, to, ...rest }) {
  const period = { ...(from && { from: instantOf(from) }), ...(to && { to: instantOf(to) }) };
  if (periodFault(period)) throw periodFault(period);
  return { ...rest, ...period };
}
