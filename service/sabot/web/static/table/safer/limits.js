// The limits that are on the player, and the form that sets their own.

import { h, show } from "../../common/dom.js";
import { dateTime, exponentOf, figure, money, t } from "../../common/language.js";
import { readAmount } from "./amounts.js";

const SPANS = ["day", "week", "month"];

const nameOf = ({ kind, span }) => t(`safer.limit.${kind}_${span}`);

// Each change is a request for the panel to confirm and send.
function change({ currency, protection }, { kind, span }, amount) {
  const [own, operators] = [protection.own_limits, protection.limits].map((limits) => limits[currency]?.[kind]?.[span]);
  const limit = nameOf({ kind, span });
  const isLooser = own != null && (amount === null || amount > own);
  return {
    path: "own-limits",
    body: { currency, [kind]: { [span]: amount } },
    asks: [
      amount === null ? t("safer.ask_remove", { limit }) : t("safer.ask_limit", { limit, amount: money(amount, currency) }),
      isLooser ? t("safer.after_a_day", { amount: money(own, currency) }) : t("safer.at_once"),
      operators != null && operators < (amount ?? Infinity) && t("safer.casino_is_stricter", { amount: money(operators, currency) }),
    ],
    yes: amount === null ? t("safer.yes_remove") : t("safer.yes_limit"),
    done: isLooser ? t("safer.limit_pending") : t("safer.limit_set"),
  };
}

export function limitsInForce(session, ask) {
  const { allowances, pending_limits: pending } = session.protection;
  const isHere = ({ currency }) => currency === session.currency;
  const amount = (minor) => money(minor, session.currency);
  const row = (limit) => {
    const isOwn = limit.set_by === "player";
    const coming = isOwn && pending.filter(isHere).find(({ kind, span }) => kind === limit.kind && span === limit.span);
    const when = coming && { when: dateTime(coming.from) };
    const [used, left] = [Math.max(limit.used, 0), amount(Math.max(limit.amount - limit.used, 0))];
    const remove = { id: `remove-${limit.kind}-${limit.span}`, onclick: () => ask(change(session, limit, null)) };
    return h(
      "li",
      {},
      h("strong", {}, `${nameOf(limit)}: ${amount(limit.amount)}`),
      h("meter", { max: limit.amount, value: used, "aria-hidden": "true" }),
      h("span", {}, limit.used < 0 ? t("safer.ahead", { won: amount(-limit.used), left }) : t("safer.used", { used: amount(used), left })),
      h("small", { class: "muted" }, `${t(`safer.set_by.${limit.set_by}`)} ${t("safer.renews", { when: dateTime(limit.until) })}`),
      coming && h("p", { class: "caution" }, coming.amount === null ? t("safer.ends", when) : t("safer.rises", { ...when, amount: amount(coming.amount) })),
      isOwn && coming?.amount !== null && h("button", remove, t("safer.remove"), h("span", { class: "unseen" }, `: ${nameOf(limit)}`)),
    );
  };
  const rows = allowances.filter(isHere).map(row);
  return rows.length ? h("ul", {}, rows) : h("p", { class: "muted" }, t("safer.no_limits"));
}

export function limitForm({ session, purse }, ask) {
  // A remote wallet takes deposits that Sabot never sees.
  const kinds = purse.isRemote ? ["loss", "stake"] : ["deposit", "loss", "stake"];
  const options = kinds.flatMap((kind) => SPANS.map((span) => h("option", { value: `${kind} ${span}` }, nameOf({ kind, span }))));
  const which = h("select", { id: "limit-kind" }, options);
  const typed = h("input", { id: "limit-amount", inputmode: "decimal", autocomplete: "off", "aria-describedby": "limit-fault" });
  const fault = h("p", { id: "limit-fault", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    const [[kind, span], amount] = [which.value.split(" "), readAmount(typed.value, session.currency)];
    const example = figure(1250 * 10 ** exponentOf(session.currency), session.currency);
    typed.setAttribute("aria-invalid", !amount);
    show(fault, !amount && t("safer.not_an_amount", { example }));
    if (amount) ask(change(session, { kind, span }, amount));
  };
  return h(
    "form",
    { onsubmit },
    h("p", {}, t("safer.limits_mean"), " ", purse.isRemote ? t("safer.deposits_elsewhere") : t("safer.deposit_means")),
    h("p", {}, t("safer.periods", { zone: session.time_zone })),
    h(
      "div",
      { class: "fields" },
      h("label", { class: "field" }, t("safer.which_limit"), which),
      h("label", { class: "field" }, t("safer.amount", { currency: session.currency }), typed),
      h("button", { id: "set-limit" }, t("safer.set_limit")),
    ),
    fault,
  );
}
