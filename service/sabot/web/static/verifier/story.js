// The report of a case file, a receipt or an audit's result, as people read it.

import { h } from "../common/dom.js";
import { inUtc } from "./report.js";

function storyHeadline({ findings, story }) {
  if (!findings.length) return ["good", "✓", "PASS", "The house signed all that follows, and nothing in it disagrees."];
  if (story.length) return ["bad", "✗", "FAIL", `Findings in what the house signed: ${findings.length}.`];
  if (findings[0].code === "wrong_signer") {
    return ["doubt", "?", "WRONG KEY", "Your key did not sign this file. Check the key. This says nothing about the house."];
  }
  return ["doubt", "?", "NOT PROOF", "This file proves nothing, for or against the house. It may be damaged; fetch it again."];
}

// `banner` is that of result.js.
export function storyOf(report, banner) {
  const { findings, unchecked, story, teller } = report;
  const section = (id, title, items) => items.length > 0 && h("section", { id }, h("h3", {}, title), h("ul", { class: "items" }, items));
  const item = ({ code, message, atStake }) => {
    const money = Object.entries(atStake ?? {}).map(([currency, minor]) => ` At stake: ${teller.money(minor, currency)}.`);
    return h("li", {}, h("code", {}, code), h("p", {}, message, money));
  };
  const isSandbox = unchecked.some(({ code }) => code === "sandbox");
  return [
    banner(...storyHeadline(report), report.witnessedUntil !== null && `A quorum of your witnesses has cosigned it up to ${inUtc(report.witnessedUntil)} UTC.`),
    isSandbox && h("p", {}, h("b", {}, "SANDBOX: this is about a table with a known seed. It is not evidence of fair play.")),
    section("findings", "Findings", findings.map(item)),
    section("story", "What happened", story.map((words) => h("li", {}, h("p", {}, words)))),
    story.length > 0 && section("unchecked", "Not checked", unchecked.map(item)),
  ];
}
