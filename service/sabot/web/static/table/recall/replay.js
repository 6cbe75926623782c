// One bet as it was played, from `GET /v1/bets/{bet}/recall`. The table's history and the bet's own page both show it.

import { h } from "../../common/dom.js";
import { card, resultOf, spotName } from "../../common/game-words.js";
import { dateTime, money, t } from "../../common/language.js";
import { isRemote } from "./record.js";

const stakeOf = (bet) => Object.values(bet.wagers).reduce((sum, each) => sum + each, 0);

// Says what the bet came to, net of its stake. A payout that is smaller than the stake is a loss.
export function outcomeOf(bet) {
  const [stake, net] = [money(stakeOf(bet), bet.currency), bet.payout - stakeOf(bet)];
  if (bet.status !== "settled") return t(`recall.outcome.${bet.status}`, { stake });
  if (!net) return t("recall.even", { stake });
  return net > 0 ? t("recall.won", { amount: money(net, bet.currency) }) : t("recall.lost", { amount: money(-net, bet.currency) });
}

function hands(coup) {
  const order = [0, 1, 2].flatMap((at) => ["player", "banker"].filter((side) => coup[side].cards[at]).map((side) => side + at));
  const dealt = (side) => (code, at) => h("li", {}, card(code), h("small", {}, order.indexOf(side + at) + 1));
  const hand = (side) =>
    h(
      "div",
      { "data-hand": side },
      h("strong", {}, `${spotName(side)}: ${coup[side].total}`),
      h("ol", {}, coup[side].cards.map(dealt(side))),
    );
  return [h("div", { class: "replay-hands" }, hand("player"), hand("banker")), h("p", { class: "muted" }, t("recall.order"))];
}

function wagers(bet) {
  const cell = (text) => h("td", { class: "number" }, text);
  const row = (name, stake, paid, isWager) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      cell(money(stake, bet.currency)),
      cell(paid == null ? "–" : [money(paid, bet.currency), isWager && paid === stake && h("small", {}, t("recall.returned"))]),
    );
  const headings = [t("recall.wager"), t("recall.stake"), t("recall.paid")];
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, headings.map((text, at) => h("th", { scope: "col", class: at > 0 && "figures" }, text)))),
    h("tbody", {}, Object.entries(bet.wagers).map(([spot, stake]) => row(spotName(spot), stake, bet.payouts?.[spot], true))),
    h("tfoot", {}, row(t("recall.total"), stakeOf(bet), bet.payout)),
  );
}

function facts(bet) {
  const amount = (minor) => minor != null && money(minor, bet.currency);
  const moment = (ms) => ms && dateTime(ms, { timeStyle: "long" });
  // At a remote wallet, the money moves only when staff carry the adjustment out.
  const credit = isRemote(bet) ? t("recall.award") : t("recall.adjustment");
  const known = [
    [t("recall.commission"), bet.status === "settled" && amount(bet.commission)],
    [t("recall.balance_before"), amount(bet.balance_before)],
    [t("recall.balance_after"), amount(bet.balance_after)],
    ...(bet.adjustments ?? []).map((each) => [each.amount < 0 ? t("recall.reversal") : credit, `${amount(each.amount)}, ${moment(each.at)}`]),
    [bet.owed > 0 ? t("recall.owed_to_you") : t("recall.owed_by_you"), Boolean(bet.owed) && amount(Math.abs(bet.owed))],
    [t("recall.placed"), moment(bet.placed_at)],
    [t("recall.ended"), moment(bet.settled_at)],
    [t("recall.table"), bet.table_name],
    [t("recall.round"), String(bet.round)],
    [t("recall.account"), bet.player_id],
    [t("recall.id"), bet.bet],
  ];
  return h("dl", {}, known.map(([name, text]) => text && [h("dt", {}, name), h("dd", {}, text)]));
}

export function replay(bet) {
  const wasPlayed = ["settled", "voided"].includes(bet.status);
  return h(
    "article",
    { class: "replay" },
    h("p", { class: "replay-mark" }, h("strong", {}, t("recall.replay")), " ", t("recall.not_live")),
    h("p", { class: "outcome" }, outcomeOf(bet)),
    wasPlayed && h("p", { class: "replay-result" }, resultOf(bet.coup)),
    bet.status === "settled" && hands(bet.coup),
    wagers(bet),
    facts(bet),
  );
}
