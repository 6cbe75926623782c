// A player's exclusions and limits, as a part of the player's page.

import { correctionButton, excludeButton, ownWishButton, playerLimitsButton, running, suspendButton } from "../actions/protection.js";
import { badge, exclusionText, time } from "../format.js";
import { actions, facts, grid, hint, section } from "../parts.js";
import { limitLabel } from "../settings/wording.js";

export const protectionMarks = (held) => [running(held.excluded_until) && badge("excluded", "bad"), held.suspended && badge("suspended", "bad")];

export function protectionSection(context, id, held, usualCurrency) {
  const { money } = context;
  const byOperator = running(held.operator_excluded_until);
  return section("Exclusions and limits",
    facts([
      ["Operator's exclusion", exclusionText(byOperator)],
      ["Player's own exclusion", exclusionText(running(held.self_excluded_until))],
      !held.allowances.length && ["Limits", "None"],
    ]),
    held.allowances.length > 0 && grid("Limits", [
      ["Limit", ({ kind, span }) => limitLabel(kind, span)],
      ["Set by", (limit) => `The ${limit.set_by}`],
      ["Amount", ({ amount, currency }) => money(amount, currency), "number"],
      ["Used", ({ used, currency }) => (used < 0 ? `Ahead by ${money(-used, currency)}` : money(used, currency)), "number"],
      ["Starts again", ({ until }) => time(until)],
    ], held.allowances),
    held.pending_limits.map(({ kind, span, amount, currency, from }) =>
      hint(`The player's own ${kind} limit per ${span} ${amount ? `rises to ${money(amount, currency)}` : `in ${currency} ends`} at `, time(from), ".")),
    actions(playerLimitsButton(context, id, usualCurrency), excludeButton(context, id), byOperator && correctionButton(context, id),
      ownWishButton(context, id), suspendButton(context, id, held.suspended)));
}
