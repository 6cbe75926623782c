// A player's exclusion, suspension and limits.

import { h } from "../../common/dom.js";
import { path } from "../addresses.js";
import { exclusionText, isForGood, time, yesOrNo } from "../format.js";
import { choice, currencyChoice, moneyField } from "../forms.js";
import { keyName } from "../keys.js";
import { notice, quoted, warning } from "../parts.js";
import { momentField } from "../periods.js";
import { patchOf } from "../settings/limits.js";
import { differences, limitLabel, playerLimitWords, SPANS } from "../settings/wording.js";
import { instantOf } from "../zones.js";
import { actionButton } from "./dialog.js";

const HOUR_MS = 3_600_000;
const FOR_GOOD = ["for_good", "For good, with no end"];
const UNTIL = ["until", "Until a date and time"];
const HOURS = [[24, "24 hours"], [168, "7 days"], [720, "30 days"], [4392, "183 days"], [8760, "365 days"]];
const OWN_WISHES = [
  ["hours 24", "A break of 24 hours"], ["hours 168", "A break of 7 days"], ["hours 720", "A break of 30 days"],
  ["months 6", "6 months"], ["months 12", "1 year"], ["months 60", "5 years"], FOR_GOOD,
];

const playerButton = (context, role, id, label, prepare) =>
  actionButton(context, role, label, async () => prepare(await context.api.get(path`/players/${id}/protection`), path`/players/${id}`));

export const running = (until) => (until > Date.now() ? until : null);

// Nothing is chosen at first, so that no length is ever taken for granted.
function lengthFields(question, options) {
  const moment = Object.assign(momentField("Until", "until"), { hidden: true });
  const oninput = ({ target }) => (moment.hidden = target.value !== "until");
  return [choice(question, "length", [["", "Choose…"], ...options], "", { required: true, oninput }), moment];
}

function typedEnd({ until }) {
  if (!until || !running(instantOf(until))) throw new Error("Give a date and time in the future.");
  return instantOf(until);
}

export const excludeButton = (context, id) => playerButton(context, "integrator", id, "Exclude", (held, base) => ({
  title: `Exclude ${id}`,
  isGrave: true,
  fields: lengthFields("For how long?", [...HOURS, UNTIL, FOR_GOOD]),
  plan(values) {
    const { length } = values;
    if (!length) throw new Error("Choose how long the exclusion lasts.");
    const before = running(held.operator_excluded_until);
    const until = length === "for_good" ? Number.MAX_SAFE_INTEGER : length === "until" ? typedEnd(values) : Date.now() + length * HOUR_MS;
    if (until <= before) throw new Error(`${id} is excluded for at least that long already.`);
    return {
      changes: [["Operator's exclusion", exclusionText(before), exclusionText(until)]],
      notes: [
        isForGood(until) && warning("This exclusion never ends."),
        "Bets and deposits are refused. Only two admins together can shorten it. If the player asked for it, record the player's own wish instead.",
      ],
      path: `${base}/exclusion`,
      body: isForGood(until) ? {} : { until },
      confirm: isForGood(until) ? "Exclude for good" : "Exclude until then",
      done: `${id} is excluded.`,
    };
  },
}));

export const ownWishButton = (context, id) => playerButton(context, "integrator", id, "Record the player's own wish", (held, base) => ({
  title: `Record that ${id} asks to be excluded`,
  isGrave: true,
  why: "How and when the player asked",
  fields: lengthFields("For how long did the player ask?", OWN_WISHES),
  plan({ length }) {
    if (!length) throw new Error("Choose how long the exclusion lasts.");
    const [unit, number] = length.split(" ");
    return {
      changes: [["Player's own exclusion", exclusionText(running(held.self_excluded_until)), OWN_WISHES.find(([value]) => value === length)[1]]],
      notes: [warning("Nobody can shorten or undo this, not even two admins.")],
      path: `${base}/${unit === "hours" ? "break" : "self-exclusion"}`,
      body: number ? { [unit]: Number(number) } : { permanent: true },
      confirm: "Record the wish",
      done: `${id} is excluded at their own wish.`,
    };
  },
}));

// The player's protection, and what to know before a correction: above all, why the player was excluded.
export async function readExclusion({ api }, id) {
  const [held, entries] = await Promise.all([api.get(path`/players/${id}/protection`), api.all("/journal", "entries", { subject: `player ${id}` })]);
  const made = entries.find(({ type, before, after }) => type === "protection_changed" && before.excluded_until !== after.excluded_until);
  const own = running(held.self_excluded_until);
  return {
    change: (until) => ["Operator's exclusion", exclusionText(held.operator_excluded_until), exclusionText(until)],
    end: held.operator_excluded_until,
    changedAt: made?.at,
    notes: [
      made && notice(`${keyName(made.by, made.by_name)} set it at `, time(made.at), made.reason ? [": ", quoted(made.reason)] : ", and gave no reason."),
      own && notice(`The player's own exclusion stays. ${exclusionText(own)}.`),
      "Never correct an exclusion that the player asked for.",
    ],
  };
}

const correction = (id, exclusion) => ({
  title: `Correct the exclusion of ${id}`,
  fields: lengthFields("How long should it have been?", [["lift", "Lift it"], UNTIL]),
  plan(values) {
    if (!values.length) throw new Error("Choose the correction.");
    const until = values.length === "lift" ? null : typedEnd(values);
    if (until >= exclusion.end) throw new Error("A correction must end the exclusion sooner.");
    return {
      changes: [exclusion.change(until)],
      notes: [...exclusion.notes, "Nothing changes until a second admin grants it."],
      path: "/approvals/exclusion",
      body: { player_id: id, until },
      confirm: "Ask a second admin",
      done: "The request waits for a second admin.",
    };
  },
});

export const correctionButton = (context, id) =>
  actionButton(context, "admin", "Correct the exclusion", async () => correction(id, await readExclusion(context, id)));

export function suspendButton(context, id, isSuspended) {
  const [label, verb] = isSuspended ? ["Resume", "resume"] : ["Suspend", "suspend"];
  return playerButton(context, "admin", id, label, (held, base) => ({
    title: `${label} ${id}`,
    plan: () => ({
      changes: [["Suspended", yesOrNo(held.suspended), yesOrNo(!isSuspended)]],
      notes: [isSuspended ? "An exclusion stays as it is." : "Bets and deposits are refused until an admin resumes the player. Bets that are placed stay in play."],
      path: `${base}/${verb}`,
      done: `${id} is ${isSuspended ? "no longer " : ""}suspended.`,
    }),
  }));
}

export const playerLimitsButton = (context, id, usualCurrency) => playerButton(context, "integrator", id, "Change limits", (held, base) => {
  const { me, money } = context;
  // With a remote wallet, Sabot sees no deposits.
  const kinds = me.has_wallet ? ["stake", "loss"] : ["stake", "loss", "deposit"];
  const boxes = (currency) => kinds.map((kind) => h("div", { class: "fields" }, SPANS.map((span) =>
    moneyField(limitLabel(kind, span), `${kind}.${span}`, money.typed(held.limits[currency]?.[kind]?.[span], currency), { placeholder: "None" }))));
  const first = Object.keys(held.limits)[0] ?? usualCurrency;
  const amounts = h("div", { class: "fields" }, boxes(first));
  const oninput = ({ target }) => amounts.replaceChildren(...boxes(target.value));
  return {
    title: `Change the limits of ${id}`,
    fields: [currencyChoice("Currency", "currency", money.currencies, first, { oninput }), amounts],
    plan({ currency, ...values }) {
      if (!currency) throw new Error("Choose a currency.");
      const limitsBy = (read) => Object.fromEntries(kinds.map((kind) => [kind, Object.fromEntries(SPANS.map((span) => [span, read(kind, span)]))]));
      const before = limitsBy((kind, span) => held.limits[currency]?.[kind]?.[span]);
      const after = limitsBy((kind, span) => money.read(values[`${kind}.${span}`], currency, limitLabel(kind, span)));
      return {
        changes: differences(...[before, after].map((limits) => playerLimitWords({ [currency]: limits }, money))),
        notes: ["This acts at once. The player's own limits still apply."],
        path: `${base}/limits/change`,
        body: { currency, ...patchOf(before, after) },
        confirm: "Change the limits",
        done: `The limits of ${id} are changed.`,
      };
    },
  };
});
