// Breaks and self-exclusion.

import { h } from "../../common/dom.js";
import { dateTime, t } from "../../common/language.js";

const BREAK_DAYS = [1, 2, 7, 30, 42];
const EXCLUSION_MONTHS = [6, 12, 24, 60];

const days = (count) => t("safer.days", { count });
const months = (count) => (count % 12 ? t("safer.months", { count }) : t("safer.years", { count: count / 12 }));

// `requests` are what the panel confirms and sends, each with the `label` of its option.
function form(name, text, button, requests, ask) {
  const select = h("select", { id: `${name}-length` }, requests.map(({ label }) => h("option", {}, label)));
  const onsubmit = (event) => {
    event.preventDefault();
    ask(requests[select.selectedIndex]);
  };
  const fields = [h("label", { class: "field" }, t("safer.how_long"), select), h("button", { id: `ask-${name}` }, button)];
  return h("form", { onsubmit }, h("p", {}, text), h("div", { class: "fields" }, fields));
}

export function breakForm(ask) {
  const request = (count) => ({
    label: days(count),
    path: "break",
    body: { hours: 24 * count },
    asks: [t("safer.ask_break", { length: days(count) }), t("safer.cannot_undo"), t("safer.bets_stand")],
    yes: t("safer.yes_break"),
  });
  return form("break", t("safer.break_means"), t("safer.take_break"), BREAK_DAYS.map(request), ask);
}

export function exclusionForm(ask) {
  const request = (label, body, question) => ({
    label,
    path: "self-exclusion",
    body,
    asks: [question, t("safer.cannot_undo"), t("safer.bets_stand")],
    yes: t("safer.yes_exclude"),
  });
  const requests = [
    ...EXCLUSION_MONTHS.map((count) => request(months(count), { months: count }, t("safer.ask_exclude", { length: months(count) }))),
    request(t("safer.for_good"), { permanent: true }, t("safer.ask_exclude_for_good")),
  ];
  return form("exclusion", t("safer.exclusion_means"), t("safer.exclude"), requests, ask);
}

export function exclusionInForce({ excluded_until: until, exclusion_kind: kind }, now) {
  if (!(until > now)) return null;
  const end = until === Number.MAX_SAFE_INTEGER ? t("safer.has_no_end") : t("safer.barred_until", { when: dateTime(until) });
  return h("p", { id: "exclusion", class: "caution" }, `${t(`safer.barred.${kind}`)} ${end}`);
}
