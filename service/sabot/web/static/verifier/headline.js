// The first lines of a result: the verdict, and what was proved, for whom, from when to when.

import { h } from "../common/dom.js";
import { inUtc } from "./report.js";

export const banner = (tone, mark, title, ...paragraphs) =>
  h(
    "div",
    { class: `banner ${tone}` },
    h("span", { class: "mark", "aria-hidden": "true" }, mark),
    h("div", {}, h("h2", { id: "verdict", tabindex: -1 }, title), paragraphs.map((words) => words && h("p", {}, words))),
  );

function scopeOf({ coverage, operator, from, to }) {
  const span = from === null ? "" : `, from ${inUtc(from)} to ${inUtc(to)} UTC`;
  return `${{ whole: "the whole log", period: "all the log", partial: "part of the log" }[coverage]} of ${operator ?? "the operator"}${span}`;
}

function failureOf(report) {
  const { findings } = report;
  const given = `Given: ${scopeOf(report)}.`;
  const has = (code) => findings.some((each) => each.code === code);
  if (findings.every(({ message }) => message.startsWith("Cannot verify"))) {
    return banner("doubt", "?", "CANNOT VERIFY", given, "The files hold something that this verifier does not know. This is not a pass.");
  }
  const signed = findings.filter(({ attributable }) => attributable).length;
  if (signed) {
    const count = `Findings: ${findings.length.toLocaleString("en")}. The house's own signature proves ${signed.toLocaleString("en")}.`;
    return banner("bad", "✗", "FAIL", `What the house signed does not hold. ${given}`, `${count} Later findings may follow from earlier ones.`);
  }
  if (has("wrong_signer")) {
    const advice = "Check that you have this operator's key, and each earlier one if it has changed. If you do, the house did not sign these files.";
    return banner("doubt", "?", "WRONG KEY", `Your key did not sign ${report.signers.size ? "some of " : ""}these files. This is not a pass.`, advice);
  }
  const harm = has("root_mismatch") || has("bad_signature") ? "This is not what the house signed" : has("cut_short") && "A file is cut short";
  const advice = "A file may have been damaged, edited or left out on its way, so this proves nothing against the house. Fetch the files again.";
  return banner("bad", "✗", "FAIL", `${harm || "The files do not hold"}. ${given}`, advice);
}

export function headlineOf(report, strict) {
  if (report.findings.length) return failureOf(report);
  const unusual = report.unchecked.filter(({ routine }) => !routine).length;
  const caveats = [
    report.coverage === "partial" && "Only a manifest with all of its streams shows that nothing was left out.",
    report.coverage === "period" && "How things stood before the period is taken as given.",
    report.witnessedUntil !== null && `A quorum of your witnesses has cosigned it up to ${inUtc(report.witnessedUntil)} UTC.`,
    report.unchecked.some(({ code }) => code === "weak_quorum") && "Your quorum is not more than half of your witnesses.",
    unusual > 0 && `Not checked, and not routine: ${unusual.toLocaleString("en")}. See below.`,
    report.extras.cancellations?.suspicious && "The cancelled bets are suspicious.",
  ];
  const words = caveats.filter(Boolean).join(" ");
  if (!report.passes(strict)) return banner("bad", "✗", "FAIL", `No fault was found in ${scopeOf(report)}, but a strict check needs more.`, words);
  const proved = `The house signed ${scopeOf(report)}, and it keeps the rules.`;
  const beacons =
    report.unchecked.some(({ code }) => code === "beacon_signature") &&
    h("strong", {}, "This page cannot check a beacon's signature. A house that logged a false one could choose the cards, and still pass here. Run sabot verify too.");
  return banner("good", "✓", "PASS", proved, beacons, words || "All that is left unchecked is routine.");
}
