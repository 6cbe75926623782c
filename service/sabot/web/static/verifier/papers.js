// Checks a case file, a receipt or an audit's signed result, and tells what it says.

import { CaseAudit, hasCaseShape, openReceipt, signedLines } from "./case.js";
import { readJson } from "./json.js";
import { readKeys } from "./notes.js";
import { valuesOf } from "./reading.js";
import { Finding, Report, Unusable } from "./report.js";
import { Teller, toldMoment, toldNumber } from "./telling.js";
import { NO_WITNESSES } from "./witnesses.js";

const PAPER_NOTE = /^sabot\/(receipt|audit)\/v1(?:\n|$)/;
const MAX_NOTE_LINES = 110;
const CANNOT_SHOW = {
  case:
    "A case file cannot show that nothing was left out: a payout or an adjustment may be in the log and not here. " +
    "Nor can it show who really placed the bet, or that money reached a bank. The operator's whole export shows every line.",
  receipt:
    "A receipt shows that the house accepted this. It cannot show what happened next, or that the log still has it. " +
    "A case file or an export shows that.",
  audit: "This is the house's word about its own log, and not an independent check. For that, verify the operator's export.",
};

const damagedPaper = () => new Unusable("The file is cut short or damaged, which says nothing about the house. Fetch it again.");
const whoseLog = (origin) => `operator ${origin.split("/")[1]} of ${origin.split("/")[0]}`;

// Resolves to a case file's JSON, a note's text, or null for any other kind of file.
async function openPaper(file) {
  const texts = [];
  try {
    for await (const more of valuesOf(file, () => {})) {
      texts.push(...more.slice(0, MAX_NOTE_LINES));
      if (texts.length >= MAX_NOTE_LINES || (texts.length && !PAPER_NOTE.test(texts[0]))) break;
    }
    // Saving may have changed the line endings, and reading drops the blank line.
    if (PAPER_NOTE.test(texts[0])) return `${texts.join("\n").replace("\n— ", "\n\n— ")}\n`;
    const held = JSON.parse(texts[0]);
    if (held?.format === "sabot-case/1") return readJson(texts[0]).value;
    const note = held?.receipt ?? held?.report ?? held;
    return typeof note === "string" && PAPER_NOTE.test(note) ? note : null;
  } catch (error) {
    if (!(error instanceof Finding || error instanceof SyntaxError)) throw error;
    if (/^\{\s*"case"/.test(texts[0]) || PAPER_NOTE.test(texts[0])) throw damagedPaper();
    return null;
  }
}

function toldOf(kind, what, origins, events) {
  const teller = new Teller(events);
  const table = origins.map((origin) => origin.split("/")[4]).find(Boolean);
  const heading = `${what}${table ? ` at table ${table}` : ""}, with ${whoseLog(origins[0])}.`;
  return { teller, story: [heading, ...teller.tell(), CANNOT_SHOW[kind]] };
}

async function tellCase(file, keys, report, witnesses) {
  if (!hasCaseShape(file)) throw damagedPaper();
  const audit = new CaseAudit(file, keys, report, witnesses);
  await audit.check();
  return audit.events.length ? toldOf("case", `Bet ${file.case}`, audit.origins, audit.events) : {};
}

async function tellReceipt(note, keys, report) {
  const { origin, events } = await openReceipt(note, keys);
  const { bet } = events[1].data;
  report.origin = origin;
  report.skip("streams_not_supplied", "No log was given to look for the receipt in.");
  return toldOf("receipt", bet ? `A receipt for bet ${bet}` : "A receipt for a seed", [origin], events);
}

function readAuditResult(text) {
  try {
    const { verdict, findings, unchecked, checked, sandbox } = JSON.parse(text);
    const listed = findings.map(({ at_stake: atStake = null, ...finding }) => ({ attributable: false, ...finding, atStake }));
    return { verdict, findings: listed, gaps: unchecked.length, checked: { ...checked }, sandbox };
  } catch {
    throw new Unusable("This version cannot read the audit's result.");
  }
}

async function tellAudit(note, keys, report) {
  const [, origin, id, at, text] = await signedLines(note, keys);
  const { verdict, findings, gaps, checked, sandbox } = readAuditResult(text);
  Object.assign(report, { origin, findings });
  report.skip("streams_not_supplied", "No log was given, so the audit was not repeated.");
  if (sandbox) report.skip("sandbox", "The log has a test table, whose cards anyone can compute.");
  const counts = ["events", "rounds", "bets", "payouts"].map((name) => `${name} ${toldNumber(checked[name] ?? 0)}`);
  const story = [
    `Audit ${id}, with ${whoseLog(origin)}, of the log as it was at ${toldMoment(Number(at))}.`,
    `The house signed that the audit ${verdict}ed. Findings: ${toldNumber(findings.length)}. Things left unchecked: ${toldNumber(gaps)}.`,
    `It checked: ${counts.join(", ")}.`,
    CANNOT_SHOW.audit,
  ];
  return { story };
}

// Resolves to a Report with `story` and `teller`, or to null if the file is of another kind. The story is empty
// unless the house signed all that it says. Throws Unusable if there can be no verdict.
export async function verifyPaper(file, keysText, witnesses = NO_WITNESSES) {
  const paper = await openPaper(file);
  if (!paper) return null;
  const keys = await readKeys(keysText);
  const kind = typeof paper === "string" ? PAPER_NOTE.exec(paper)[1] : "case";
  if (kind !== "case" && !/\n\n(— \S+ (?:\S{4})+\n)+$/.test(paper)) throw damagedPaper();
  const report = Object.assign(new Report(), { story: [], teller: new Teller() });
  try {
    Object.assign(report, await { case: tellCase, receipt: tellReceipt, audit: tellAudit }[kind](paper, keys, report, witnesses));
  } catch (error) {
    report.caught(error);
    report.findings.at(-1).attributable = false;
  }
  return Object.assign(report, { kind });
}
