// The fields for a table's limits.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { currencyChoice, folded, group, moneyField, tick } from "../forms.js";

const AMOUNTS = { min: "Minimum", max: "Maximum", max_loss: "Most the house can lose in a round" };

const present = (pairs) => Object.fromEntries(pairs.filter(([, value]) => value != null));

// What turns `before` into `after` as a JSON merge patch, so that a colleague's change to another limit stays.
export function patchOf(before, after) {
  return Object.fromEntries(Object.keys({ ...before, ...after }).flatMap((name) => {
    const [old, wanted] = [before[name] ?? null, after[name] ?? null];
    if (!old || !wanted || typeof wanted !== "object") return old === wanted ? [] : [[name, wanted]];
    const inner = patchOf(old, wanted);
    return Object.keys(inner).length ? [[name, inner]] : [];
  }));
}

// `owner` starts the names of the fields.
export function amountFields(money, owner, currency, limits, spots = []) {
  const box = (label, name, minor) => moneyField(label, `${owner}.${name}`, money.typed(minor, currency), { placeholder: "None" });
  return [
    Object.entries(AMOUNTS).map(([name, label]) => box(label, name, limits[name])),
    spots.length > 0 && folded("Limits of single wagers", spots.map((spot) =>
      h("div", { class: "fields" }, ["min", "max"].map((end) =>
        box(`${named(spot)} ${AMOUNTS[end].toLowerCase()}`, `${spot}.${end}`, limits.spots?.[spot]?.[end]))))),
  ];
}

export function readAmounts(money, values, owner, currency, spots = []) {
  const read = (name, label) => money.read(values[`${owner}.${name}`], currency, label);
  const limits = present(Object.entries(AMOUNTS).map(([name, label]) => [name, read(name, label)]));
  if (limits.min > limits.max) throw new Error(`The minimum in ${currency} is above the maximum.`);
  const ofSpots = spots.map((spot) => {
    const own = present(["min", "max"].map((end) => [end, read(`${spot}.${end}`, named(spot))]));
    if ((own.min ?? limits.min) > (own.max ?? limits.max)) throw new Error(`${named(spot)}: the minimum in ${currency} is above the maximum.`);
    return [spot, Object.keys(own).length ? own : null];
  });
  return { ...limits, spots: present(ofSpots) };
}

export function limitsEditor(money, tableCurrency, limits, spots) {
  const shown = [];
  function other(currency, amounts) {
    shown.push(currency);
    return group(`In ${currency}`, h("div", { class: "fields" }, tick(`Accept ${currency}`, `accept.${currency}`, true)), amountFields(money, currency, currency, amounts, spots));
  }
  const others = h("div", { class: "fields" }, Object.entries(limits.other_currencies ?? {}).map((each) => other(...each)));
  function oninput({ target }) {
    if (target.value && !shown.includes(target.value)) others.append(other(target.value, {}));
    target.value = "";
  }
  return {
    fields: [
      group(`In ${tableCurrency}`, amountFields(money, tableCurrency, tableCurrency, limits, spots)),
      others,
      currencyChoice("Add a currency", null, money.currencies.filter((each) => each !== tableCurrency), "", { oninput }),
      tick("A player may back both hands", "both_hands", limits.both_hands ?? true),
    ],
    read(values) {
      const amounts = (currency) => readAmounts(money, values, currency, currency, spots);
      const accepted = shown.filter((currency) => values[`accept.${currency}`]);
      return {
        ...amounts(tableCurrency),
        other_currencies: Object.fromEntries(accepted.map((currency) => [currency, amounts(currency)])),
        both_hands: Boolean(values.both_hands),
      };
    },
  };
}
