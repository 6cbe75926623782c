// A report as people read it.

import { h } from "../common/dom.js";
import { card, named } from "../common/words.js";

const KINDS = { export: "A whole stream", slice: "A slice of a table's stream", coup: "A coup's proof" };
const COUNTED = {
  events: "Events",
  shoes: "Shuffles",
  cards: "Cards",
  coups: "Coups",
  bets: "Bets",
  payouts: "Payouts",
  balances: "Balances",
};
const NOT_AS_SIGNED = new Set(["wrong_signer", "bad_signature", "root_mismatch"]);
const NEVER_CHECKED = [
  "Whether this is the only history that the house signed. That takes checkpoints or receipts kept from before.",
  "Whether the house chose a shoe, knew its cards, or voided or refused the bets that it would lose.",
  "Whether the table's own rules are fair, its times are true, or its money reached a bank.",
];

const grouped = (number) => number.toLocaleString("en");
const moneyOf = ({ payout, currency }) => `${grouped(payout)} minor units of ${currency}`;
const part = (id, title, ...children) => h("section", { id }, h("h3", {}, title), children);
const coded = ({ code, message, seq }) =>
  h("li", {}, h("code", {}, code), seq != null && h("span", { class: "muted" }, ` at event ${seq}`), h("p", {}, message));
const moreOf = ({ count, listed }) => count > listed.length && h("p", {}, `And ${grouped(count - listed.length)} more.`);

export const banner = (tone, mark, title, words) =>
  h(
    "div",
    { class: `banner ${tone}` },
    h("span", { class: "mark", "aria-hidden": "true" }, mark),
    h("div", {}, h("h2", { id: "verdict", tabindex: -1 }, title), h("p", {}, words)),
  );

function verdictOf({ findings, checked }) {
  if (!findings.length) {
    const played = checked.coups ? "so do the cards, draws and payouts counted below" : "there was no coup to replay";
    return banner("good", "✓", "PASS", `The signature and the tree hold, and ${played}. See what was not checked.`);
  }
  if (findings.every(({ message }) => message.startsWith("Cannot verify"))) {
    return banner("doubt", "?", "CANNOT VERIFY", "The file holds something that this verifier does not know. This is not a pass.");
  }
  const advice = findings.some(({ code }) => NOT_AS_SIGNED.has(code))
    ? "This file is not what your key signed, so its other faults prove nothing about the house."
    : "Start with the first: others may follow from it.";
  return banner("bad", "✗", "FAIL", `Findings: ${grouped(findings.length)}. ${advice}`);
}

function coupOf({ coup, payouts }) {
  const { winner } = coup.outcome;
  const hand = (name) =>
    h("div", {}, h("p", {}, `${named(name)}: ${coup.outcome[name].total}`), h("div", { class: "hand" }, coup[name].map(card)));
  return part(
    "coup",
    `Round ${coup.round}: ${winner === "tie" ? "a tie" : `${named(winner)} wins`}`,
    h("div", { class: "hands" }, hand("player"), hand("banker")),
    payouts.map((paid) => h("p", {}, `Bet ${paid.bet} paid ${paid.player_id} ${moneyOf(paid)}${paid.late ? ", late" : ""}.`)),
  );
}

function rulesOf({ shoe, rules, limits }) {
  const settings = Object.entries({ ...rules, limits });
  return h(
    "details",
    {},
    h("summary", {}, `From shoe ${shoe}: ${rules.decks} decks, ties ${rules.ties}`),
    h("dl", {}, settings.map(([name, value]) => [h("dt", {}, named(name)), h("dd", {}, h("code", {}, JSON.stringify(value)))])),
  );
}

function lateOf(late) {
  const when = late.afterMs === null ? "not replayed" : `${grouped(late.afterMs)} ms after its round was settled`;
  const where = h("span", { class: "muted" }, `Round ${late.round}, at event ${late.seq}`);
  return h("li", {}, where, h("p", {}, `Bet ${late.bet} paid ${moneyOf(late)}, ${when}.`));
}

export function resultOf(report, fileName) {
  const { findings, unchecked, checked, voids, rules, latePayouts: late } = report;
  const facts = [
    ["File", fileName],
    ["Holds", KINDS[report.kind]],
    ["Origin", report.origin ?? "Unknown"],
    ["Log size", report.size === null ? "Unknown" : `${grouped(report.size)} events`],
    ["Checkpoint", report.signer ? ["Signed by ", h("code", {}, report.signer)] : "Not signed by your key"],
  ];
  const count = ([name, label]) => h("li", {}, h("b", {}, grouped(checked[name])), " ", label);
  const voided = ({ round, reason }) => h("li", {}, h("span", { class: "muted" }, `Round ${round}`), h("p", {}, reason));
  return [
    verdictOf(report),
    findings.length > 0 && part("findings", "Findings", h("ol", { class: "items" }, findings.map(coded))),
    !findings.length && report.coup && coupOf(report),
    late.count > 0 && part("late", "Late payouts", h("ul", { class: "items" }, late.listed.map(lateOf)), moreOf(late)),
    part(
      "checked",
      "Checked",
      h("ul", { class: "counts" }, Object.entries(COUNTED).map(count)),
      h("dl", {}, facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    ),
    part(
      "unchecked",
      "Not checked",
      h("ul", { class: "items" }, unchecked.map(coded), NEVER_CHECKED.map((words) => h("li", {}, h("p", {}, words)))),
    ),
    voids.count > 0 && part("voids", "Rounds not dealt, and the reasons given", h("ul", { class: "items" }, voids.listed.map(voided)), moreOf(voids)),
    rules.count > 0 && part("rules", "The rules that it was judged by", rules.listed.map(rulesOf), moreOf(rules)),
  ];
}
