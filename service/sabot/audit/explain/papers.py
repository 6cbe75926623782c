"""Checks a case file, a receipt or an audit's signed result, and tells what it says."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from sabot.audit.checks.cases import CaseAudit
from sabot.audit.checks.signatures import check_signature
from sabot.audit.explain.telling import Teller, moment
from sabot.audit.report import Finding, Gap
from sabot.audit.run import Audit
from sabot.audit.scratch import Scratch
from sabot.errors import as_unusable
from sabot.log.case_file import CaseFile
from sabot.log.cosignatures import NO_WITNESSES, Witnesses
from sabot.log.lines import Record
from sabot.log.notes import VerifierKey
from sabot.log.papers import Kind, Paper, SignedAudit
from sabot.log.receipts import Receipt
from sabot.log.streams import table_of

CANNOT_SHOW: dict[Kind, str] = {
    "case": "A case file cannot show that nothing was left out: a payout or an adjustment may be in the log and not"
    " here. Nor can it show who really placed the bet, or that money reached a bank. The operator's whole export"
    " shows every line.",
    "receipt": "A receipt shows that the house accepted this. It cannot show what happened next, or that the log"
    " still has it. A case file or an export shows that.",
    "audit": "This is the house's word about its own log, and not an independent check. For that, verify the"
    " operator's export.",
}


class _Result(msgspec.Struct):
    verdict: Literal["pass", "fail"]
    findings: list[Finding]
    unchecked: list[dict[str, object]]
    checked: dict[str, int]
    sandbox: bool = False


class Told(NamedTuple):
    kind: Kind
    audit: Audit
    # Empty unless the house signed all that it says.
    story: list[str]
    operator: str | None = None
    times: Sequence[int] = ()
    teller: Teller = Teller()


def read_paper(
    paper: Paper, keys: Sequence[VerifierKey], scratch: Scratch, witnesses: Witnesses = NO_WITNESSES
) -> Told:
    audit = Audit(keys, scratch, (), witnesses)
    if isinstance(paper, CaseFile):
        (case := CaseAudit(paper, keys, witnesses, audit.examiner("case file"))).check()
        if not case.records:
            return Told("case", audit, [])
        table = next(filter(None, (table_of(each.stream) for each in case.origins)), None)
        return _told("case", audit, f"Bet {paper.case}", case.origins[0].prefix, table, case.records)
    if isinstance(paper, Receipt):
        return _read_receipt(paper, keys, audit)
    return _read_audit(paper, keys, audit)


def _whose(prefix: str) -> str:
    return "operator {1} of {0}".format(*prefix.split("/"))


def _told(
    kind: Kind, audit: Audit, what: str, prefix: str, table: str | None, records: Sequence[Record]
) -> Told:
    teller, place = Teller(records), f" at table {table}" if table else ""
    story = [f"{what}{place}, with {_whose(prefix)}.", *teller.tell(), CANNOT_SHOW[kind]]
    return Told(kind, audit, story, prefix.split("/")[1], [each.at for each in records], teller)


def _read_receipt(receipt: Receipt, keys: Sequence[VerifierKey], audit: Audit) -> Told:
    examiner, origin = audit.examiner(receipt.origin), receipt.origin
    if not check_signature(receipt.note, "receipt", keys, examiner):
        return Told("receipt", audit, [])
    examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, "no log was given to look for the receipt in")
    bet = getattr(receipt.records[1].event, "bet", None)
    what = f"A receipt for bet {bet}" if bet else "A receipt for a seed"
    return _told("receipt", audit, what, origin.prefix, table_of(origin.stream), receipt.records)


def _read_audit(signed: SignedAudit, keys: Sequence[VerifierKey], audit: Audit) -> Told:
    examiner = audit.examiner(signed.prefix)
    if not check_signature(signed.note, "audit's result", keys, examiner):
        return Told("audit", audit, [])
    with as_unusable(msgspec.DecodeError, prefix="this version cannot read the audit's result: "):
        result = msgspec.json.decode(signed.result, type=_Result)
    audit.report.findings += result.findings
    examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, "no log was given, so the audit was not repeated")
    if result.sandbox:
        examiner.leave_unchecked(Gap.SANDBOX, "the log has a test table, whose cards anyone can compute")
    counts = ", ".join(
        f"{name} {result.checked.get(name, 0):,}" for name in ("events", "rounds", "bets", "payouts")
    )
    story = [
        f"Audit {signed.audit}, with {_whose(signed.prefix)}, of the log as it was at {moment(signed.at)}.",
        f"The house signed that the audit {result.verdict}ed. Findings: {len(result.findings):,}."
        f" Things left unchecked: {len(result.unchecked):,}.",
        f"It checked: {counts}.",
        CANNOT_SHOW["audit"],
    ]
    return Told("audit", audit, story, signed.prefix.split("/")[1], [signed.at])
