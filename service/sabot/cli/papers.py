"""Checks and tells a case file, a receipt or an audit's result, for `sabot case` and `sabot verify`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from sabot.audit.explain.papers import Told, read_paper
from sabot.audit.verdict import verdict
from sabot.auditor.documents import reading
from sabot.auditor.scratch import DiskScratch
from sabot.cli.inputs import load_keys
from sabot.cli.outcome import DISCREPANCY, say_result
from sabot.log.cosignatures import Witnesses
from sabot.log.notes import VerifierKey
from sabot.log.papers import Paper, open_paper
from sabot.log.times import show_moment
from sabot.remote.client import is_url


def verify_paper(
    sources: Sequence[str], keys: Sequence[str], witnesses: Witnesses, as_json: bool, demands_all: bool
) -> int | None:
    """Check and tell a lone case file, receipt or audit's result. Returns the exit status, or None for other files."""
    if len(sources) != 1 or is_url(sources[0]) or not Path(sources[0]).is_file():
        return None
    with reading(sources[0]) as file:
        paper = open_paper(file)
    return None if paper is None else show_paper(paper, load_keys(keys), witnesses, as_json, demands_all)


def show_paper(
    paper: Paper,
    keys: Sequence[VerifierKey],
    witnesses: Witnesses,
    as_json: bool,
    demands_all: bool,
    **more: object,
) -> int:
    with closing(DiskScratch()) as scratch:
        told = read_paper(paper, keys, scratch, witnesses)
    passes = not (told.audit.report.findings or demands_all)
    members = {
        "verdict": "pass" if passes else "fail",
        "coverage": "partial",
        "operator": told.operator,
        "from": min(told.times, default=None),
        "to": max(told.times, default=None),
        "kind": told.kind,
        "story": told.story,
    }
    say_result(as_json, verdict(told.audit) | members | more, *_describe(told, passes))
    return 0 if passes else DISCREPANCY


def _describe(told: Told, passes: bool) -> Iterator[str]:
    report = told.audit.report

    def money(amounts: dict[str, int] | None) -> str:
        return "".join(
            f" ({told.teller.money(each, code)} at stake)" for code, each in (amounts or {}).items()
        )

    if report.is_sandbox:
        yield "*** SANDBOX: this is about a table with a known seed. It is NOT evidence of fair play. ***"
    if passes:
        yield "PASS: the house signed all that follows, and nothing in it disagrees."
    elif not report.findings:
        yield "FAIL: nothing wrong was found, but this file alone is only a part of a log."
    elif told.story:
        yield f"FAIL: {len(report.findings)} finding(s) in what the house signed."
    elif report.findings[0].code == "wrong_signer":
        yield "FAIL: your key did not sign this file. Check the key. This says nothing about the house."
    else:
        yield "FAIL: this file proves nothing, for or against the house. It may be damaged; fetch it again."
    yield from (f"  {each.code}: {each.message}{money(each.at_stake)}" for each in report.findings)
    if report.witnessed_until is not None:
        yield f"A quorum of your witnesses has cosigned it up to {show_moment(report.witnessed_until)}."
    yield from told.story
    if told.story and report.unchecked:
        yield "Not checked:"
        yield from (f"  {each.message}{money(each.at_stake)}" for each in report.unchecked)
