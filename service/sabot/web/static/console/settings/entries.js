// An entry of the journal in words.

import { named } from "../../common/words.js";
import { PUBLIC_REASONS } from "../actions/play.js";
import { betLink } from "../bets.js";
import { exclusionText, timeText, yesOrNo } from "../format.js";
import { differences, limitWords, protectionWords, ruleWords, tableWords, THRESHOLDS } from "./wording.js";

const TITLES = {
  table_registered: "Table opened",
  table_reconfigured: "Rules or limits changed",
  shoe_ended: "Shoe ended early",
  protection_changed: "Exclusion or limits changed",
  balance_adjusted: "Complaint upheld",
  adjustment_owed: "Complaint upheld, and owed",
  reversal_owed: "Adjustment reversed",
  correction_requested: "Correction of an exclusion requested",
  cap_requested: "Change of the cap requested",
  play_suspended: "All play stopped",
  play_resumed: "All play resumed",
};
const LABELS = { ...THRESHOLDS, expires_at: "Ends", suspended: "All play is stopped", public_reason: "Players are told", until: "Corrected to", excluded_until: "Exclusion", url: "Address" };
const AMOUNTS = ["amount", ...Object.keys(THRESHOLDS)];
// Ids that mean nothing to a reader. The entry links to its event, which has them.
const LEFT_OUT = ["approval", "secret_id", "adjustment", "cancels", "sent", "player_id"];

export const titleOf = ({ type }) => TITLES[type] ?? named(type);

function valueText(name, value, currency, money) {
  if (AMOUNTS.includes(name)) return money(value, currency);
  if (name.endsWith("until")) return exclusionText(value);
  if (name.endsWith("_at")) return timeText(value);
  if (name === "public_reason") return PUBLIC_REASONS[value];
  if (name === "status" || name === "role") return named(value);
  if (name === "bet") return betLink({ bet: value });
  if (typeof value === "boolean") return yesOrNo(value);
  if (Array.isArray(value)) return value.map(named).join(", ");
  // Public keys all start and end alike, so show a part from the middle.
  return name.endsWith("_key") && value.length > 200 ? `…${value.slice(100, 120)}…` : String(value);
}

// Rows of [what, before, after]. `tableCurrency` is for an entry with limits.
export function changesIn({ type, before, after }, tableCurrency, money) {
  function words(values) {
    if (type === "protection_changed") return protectionWords(values, money);
    if (type === "table_reconfigured") return { ...limitWords(values.limits, tableCurrency, money), ...ruleWords(values.rules) };
    if (type === "table_registered") return { ...tableWords(values), ...limitWords(values.limits, values.currency, money) };
    const removesCap = values.adjustment_cap === null && !("large_win" in values);
    if (removesCap) return { [THRESHOLDS.adjustment_cap]: `No cap in ${values.currency}` };
    const isShown = ([name, value]) => (value != null || name === "until") && !LEFT_OUT.includes(name) && !(name === "currency" && AMOUNTS.some((each) => each in values));
    return Object.fromEntries(Object.entries(values).filter(isShown).map(([name, value]) => [LABELS[name] ?? named(name), valueText(name, value, after.currency, money)]));
  }
  return differences(before && words(before), words(after));
}
