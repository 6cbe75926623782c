// Each currency's thresholds, the operator's own currencies, and its time zone.

import { h } from "../../common/dom.js";
import { amount } from "../../common/words.js";
import { actionButton } from "../actions/dialog.js";
import { NONE } from "../format.js";
import { choice, currencyChoice, field, moneyField, numberField } from "../forms.js";
import { MOST } from "../money.js";
import { actions, facts, grid, heading, hint, notice, section } from "../parts.js";
import { patchOf } from "../settings/limits.js";
import { differences, THRESHOLDS, thresholdWords } from "../settings/wording.js";
import { allZones } from "../zones.js";

const NAMES = Object.keys(THRESHOLDS);

function thresholdPlan(money, currency, before, values) {
  if (!currency) throw new Error("Choose a currency.");
  const after = Object.fromEntries(NAMES.map((name) => [name, money.read(values[name], currency, THRESHOLDS[name], name === "adjustment_cap" ? 0 : 1)]));
  const patch = patchOf(Object.fromEntries(NAMES.map((name) => [name, before[name]])), after);
  const changes = differences(thresholdWords(before, currency, money), thresholdWords(after, currency, money));
  const body = { currency, ...patch };
  if (!((after.adjustment_cap ?? Infinity) > (before.adjustment_cap ?? Infinity))) {
    const note = "adjustment_cap" in patch && "To raise or remove the cap later takes two admins.";
    return { changes, notes: [note], path: "/thresholds", body, confirm: "Set the thresholds", done: `The thresholds for ${currency} are set.` };
  }
  if (changes.length > 1) throw new Error("A higher cap takes a second admin, so change it apart from the other thresholds.");
  const notes = [notice("Nothing changes until a second admin grants it.")];
  return { changes, notes, path: "/approvals/adjustment-cap", body, confirm: "Ask a second admin", done: "The request waits for a second admin." };
}

const thresholdButton = (context, label, first) => actionButton(context, "admin", label, async () => {
  const { api, money } = context;
  let { thresholds } = await api.get("/thresholds");
  const of = (currency) => thresholds.find((each) => each.currency === currency) ?? {};
  const boxes = (currency) => NAMES.map((name) => moneyField(THRESHOLDS[name], name, money.typed(of(currency)[name], currency), { placeholder: "None" }));
  const amounts = h("div", { class: "fields" }, boxes(first));
  return {
    title: "Set thresholds",
    fields: [currencyChoice("Currency", "currency", money.currencies, first, { oninput: ({ target }) => amounts.replaceChildren(...boxes(target.value)) }), amounts],
    plan: (values) => thresholdPlan(money, values.currency, of(values.currency), values),
    async refused({ code, facts: given }) {
      if (code !== "approval_needed") return null;
      thresholds = [{ ...of(given.currency), currency: given.currency, adjustment_cap: given.amount }, ...thresholds];
      return "Nothing was changed: the cap has been lowered meanwhile, so this takes a second admin.";
    },
  };
}, { about: first });

const zoneButton = (context) => actionButton(context, "admin", "Change the time zone", () => ({
  title: "Change the time zone",
  fields: choice("The operator's time zone", "time_zone", allZones().map((each) => [each, each]), context.me.time_zone),
  plan: ({ time_zone }) => ({
    changes: differences({ "Time zone": context.me.time_zone }, { "Time zone": time_zone }),
    notes: ["Revenue is counted again for the whole history, so the days of earlier months move too."],
    path: "/time-zone",
    body: { time_zone },
    done: `The operator's days are now those of ${time_zone}.`,
  }),
}));

const currencyButton = (context) => actionButton(context, "admin", "Add a currency", () => ({
  title: "Add a currency",
  isGrave: true,
  fields: [field("Code", "currency", { required: true, maxlength: 10, size: 10 }), numberField("Decimals", "exponent", 0, 18, { required: true })],
  plan({ currency = "", exponent }) {
    const [decimals, known] = [Number(exponent), context.money.currencies.find((each) => each.toLowerCase() === currency.toLowerCase())];
    if (!/^[A-Za-z][A-Za-z0-9]{2,9}$/.test(currency)) throw new Error("Give a code of 3 to 10 letters or digits, such as USDT.");
    if (known) throw new Error(`${known} exists already.`);
    if (!Number.isInteger(decimals) || decimals < 0 || decimals > 18) throw new Error("Give the number of decimals, from 0 to 18.");
    return {
      changes: [["Currency", NONE, currency], ["Smallest amount", NONE, amount(1, decimals)], ["Largest single amount", NONE, amount(MOST, decimals)]],
      notes: ["A currency cannot be removed, and its decimals never change.", context.me.has_wallet && decimals > 5 && "Your wallet's protocol carries at most five decimals, so bets in it would be refused."],
      path: "/currencies",
      body: { currency, exponent: decimals },
      confirm: "Add the currency",
      done: `${currency} is added.`,
    };
  },
}));

export async function settingsView(context) {
  const { api, me, may, money } = context;
  const { thresholds } = await api.get("/thresholds");
  return [
    heading([], "Settings"),
    section("Thresholds",
      hint("A second admin must grant what takes a bet's adjustments past the cap. Reports list what reaches the other three."),
      grid("Thresholds", [
        ["Currency", (row) => row.currency],
        ...NAMES.map((name) => [THRESHOLDS[name], (row) => money(row[name], row.currency), "number"]),
        may("admin") && ["Actions", (row) => actions(thresholdButton(context, "Change", row.currency)), "buttons"],
      ], thresholds, "No threshold is set, so one admin can adjust a bet by any amount."),
      actions(thresholdButton(context, "Set thresholds"))),
    section("Currencies", hint("Every ISO currency is built in. The journal lists those that were added."), actions(currencyButton(context))),
    section("Time zone", facts([["The days of revenue and of players' limits are those of", me.time_zone]]), actions(zoneButton(context))),
  ];
}
