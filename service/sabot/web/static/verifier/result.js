// A report as people read it.

import { h } from "../common/dom.js";
import { amount, card, named } from "../common/words.js";
import { banner, headlineOf } from "./headline.js";
import { ISO_EXPONENTS } from "./iso.js";
import { storyOf } from "./story.js";

const COUNTED = {
  events: "Events",
  shoes: "Shuffles",
  cards: "Cards",
  coups: "Coups",
  bets: "Bets",
  payouts: "Payouts",
  balances: "Balances",
  receipts: "Receipts",
  keptCheckpoints: "Kept checkpoints",
  cosignatures: "Cosignatures",
};
const MAX_ROWS = 200;
const CANNOT_PROVE = [
  "Who really placed a bet, or used a key. Players and staff sign nothing.",
  "Whether there was play outside this log, at a table that was never registered.",
  "Whether a deposit or withdrawal reached a bank, or a remote wallet moved the money that the log says.",
  "Which requests the house refused or ignored, such as a bet that would win.",
  "Whether the house's clock was right, and the reasons that it gave are true.",
  "Whether the house signed another history, beyond the receipts and checkpoints that you gave.",
];

const grouped = (number) => number.toLocaleString("en");
const part = (id, title, ...children) => h("section", { id }, h("h3", {}, title), children);
const items = (list) => h("ul", { class: "items" }, list);
const muted = (words) => h("span", { class: "muted" }, words);
const moreOf = ({ count, listed }) => count > listed.length && h("p", {}, `And ${grouped(count - listed.length)} more.`);
const firstOf = (all) => ({ count: all.length, listed: all.slice(0, MAX_ROWS) });
const namesOf = (names) => [firstOf(names).listed.join(", "), moreOf(firstOf(names))];

function inMoney(report, minor, currency) {
  const exponent = ISO_EXPONENTS.get(currency) ?? report.exponents.get(currency);
  return !(exponent <= 18) ? `${grouped(minor)} minor units of ${currency}` : `${amount(minor, exponent)} ${currency}`;
}

const inMonies = (report, sums) => Object.entries(sums).map(([currency, minor]) => inMoney(report, minor, currency)).join(", ");

function coded(report, { code, message, seq, stream, atStake, attributable, routine }) {
  const where = [stream?.split("/").slice(3).join("/"), seq != null && `event ${seq}`, routine && "routine"];
  if (attributable !== undefined) where.push(attributable ? "signed by the house" : "not shown to be the house's doing");
  const stake = atStake && h("p", {}, `At stake: ${inMonies(report, atStake)}`);
  return h("li", {}, h("code", {}, code), muted(` ${where.filter(Boolean).join(" · ")}`), h("p", {}, message), stake);
}

function balancesOf(report) {
  const totals = new Map();
  for (const { currency, balance } of report.balances) totals.set(currency, (totals.get(currency) ?? 0n) + BigInt(balance));
  const shown = firstOf(report.balances.toSorted((a, b) => Number(b.balance) - Number(a.balance)));
  const row = ({ player_id, currency, balance }) => [h("dt", {}, player_id), h("dd", {}, inMoney(report, balance, currency))];
  return part(
    "balances",
    "Balances",
    h("p", {}, `Players hold ${inMonies(report, Object.fromEntries(totals))}. Accounts: ${grouped(shown.count)}.`),
    h("details", { open: shown.count <= 10 }, h("summary", {}, "Each account, largest first"), h("dl", {}, shown.listed.map(row)), moreOf(shown)),
  );
}

function cancellationsOf(report) {
  const { count, would_have_paid, suspicious } = report.extras.cancellations;
  const paid = inMonies(report, would_have_paid) || "nothing";
  return part(
    "cancellations",
    "Cancelled bets",
    h("p", {}, `Cancelled: ${grouped(count)}. By the cards that were revealed, they would have paid ${paid}, stakes included.`),
    suspicious && h("p", { class: "alarm" }, "Suspicious: the cancelled bets would have won more than chance explains."),
  );
}

function coupOf(report) {
  const { coup, payouts } = report;
  const { winner } = coup.outcome;
  const hand = (name) =>
    h("div", {}, h("p", {}, `${named(name)}: ${coup.outcome[name].total}`), h("div", { class: "hand" }, coup[name].map(card)));
  return part(
    "coup",
    `Round ${coup.round}: ${winner === "tie" ? "a tie" : `${named(winner)} wins`}`,
    h("div", { class: "hands" }, hand("player"), hand("banker")),
    payouts.map((paid) => h("p", {}, `Bet ${paid.bet} paid ${paid.player_id} ${inMoney(report, paid.payout, paid.currency)}${paid.late ? ", late" : ""}.`)),
  );
}

function rulesOf({ shoe, rules, limits, isMidway }) {
  const settings = Object.entries({ ...rules, limits });
  return h(
    "details",
    {},
    h("summary", {}, isMidway ? `Later in shoe ${shoe}: new limits` : `From shoe ${shoe}: ${rules.decks} decks, ties ${rules.ties}`),
    h("dl", {}, settings.map(([name, value]) => [h("dt", {}, named(name)), h("dd", {}, h("code", {}, JSON.stringify(value)))])),
  );
}

function lateOf(report, late) {
  const when = late.afterMs === null ? "not replayed" : `${grouped(late.afterMs)} ms after its round was settled`;
  const where = h("span", { class: "muted" }, `Round ${late.round}, at event ${late.seq}`);
  return h("li", {}, where, h("p", {}, `Bet ${late.bet} paid ${inMoney(report, late.payout, late.currency)}, ${when}.`));
}

export function resultOf(report, strict) {
  if (report.story) {
    const refusal = () => banner("bad", "✗", "FAIL", "No fault was found, but a strict check needs an operator's whole log.");
    return storyOf(report, strict && !report.findings.length ? refusal : banner);
  }
  const { findings, checked, voids, earlyEnds, rules, passedOver, signers, latePayouts: late } = report;
  const facts = [
    ["Files", namesOf(report.files)],
    passedOver.length > 0 && ["Not read", namesOf(passedOver)],
    report.streams.length > 0 && ["Streams", namesOf(report.streams.map(({ origin, size }) => `${origin} (size ${grouped(size)})`))],
    ["Signed by", signers.size ? [...signers].map((key) => h("p", {}, h("code", {}, key))) : "None of your keys"],
  ];
  const count = ([name, label]) => h("li", {}, h("b", {}, grouped(checked[name])), " ", label);
  const voided = ({ round, reason }) => h("li", {}, muted(`Round ${round}`), h("p", {}, reason));
  const ended = ({ shoe, reason }) => h("li", {}, muted(`Shoe ${shoe}`), h("p", {}, reason));
  const gaps = firstOf(report.unchecked.toSorted((a, b) => a.routine - b.routine));
  return [
    headlineOf(report, strict),
    findings.length > 0 && part("findings", "Findings", items(findings.map((each) => coded(report, each)))),
    !findings.length && report.coup && report.streams.length === 1 && coupOf(report),
    report.extras.cancellations?.count > 0 && cancellationsOf(report),
    late.count > 0 && part("late", "Late payouts", items(late.listed.map((each) => lateOf(report, each))), moreOf(late)),
    !findings.length && report.coverage === "whole" && report.balances.length > 0 && balancesOf(report),
    part(
      "checked",
      "Checked",
      h("ul", { class: "counts" }, Object.entries(COUNTED).map(count)),
      h("dl", {}, facts.filter(Boolean).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    ),
    gaps.count > 0 && part("unchecked", "Not checked", items(gaps.listed.map((each) => coded(report, each))), moreOf(gaps)),
    part("cannot-prove", "What no log can show", items(CANNOT_PROVE.map((words) => h("li", {}, h("p", {}, words))))),
    voids.count > 0 && part("voids", "Rounds not dealt, and the reasons given", items(voids.listed.map(voided)), moreOf(voids)),
    earlyEnds.count > 0 && part("early-ends", "Shoes ended early, and the reasons given", items(earlyEnds.listed.map(ended)), moreOf(earlyEnds)),
    rules.count > 0 && part("rules", "The rules that it was judged by", rules.listed.map(rulesOf), moreOf(rules)),
  ];
}
