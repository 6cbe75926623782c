"""An audit's verdict in words."""

from collections.abc import Iterator

from sabot.audit.checks.voids import Void, VoidSummary
from sabot.audit.report import Fault, Finding, Gap, LatePayout, Report, StreamSummary, Unchecked
from sabot.audit.run import Audit
from sabot.audit.stream_replay import NOT_SIGNED
from sabot.audit.unprovable import CANNOT_PROVE
from sabot.house.currencies import in_major_units
from sabot.log.textfile import CUT_SHORT
from sabot.log.times import show_moment

_MAX_SHOWN = 20


def describe(audit: Audit, complete: bool = False, strict: bool = False) -> Iterator[str]:
    report = audit.report
    if report.is_sandbox:
        yield "*** SANDBOX: this log has a table with a known seed. It is NOT evidence of fair play. ***"
    for gap in report.unchecked:
        if gap.code in (Gap.UNKNOWN_BEACON_CHAIN, Gap.WEAK_QUORUM):
            yield f"*** {gap.stream}: {gap.message} ***"
    yield headline(report, complete, strict)
    yield from _some([describe_finding(finding) for finding in report.findings])
    if report.witnessed_until is not None:
        keys, quorum = audit.witnesses
        yield f"Cosigned by {quorum} of {len(keys)} witness(es) up to {show_moment(report.witnessed_until)}."
    yield "Streams:"
    yield from _some([line for stream in report.streams for line in _describe_stream(stream)])
    counts = (f"{what.replace('_', ' ')} {count}" for what, count in sorted(report.checked.items()))
    yield f"Checked: {', '.join(counts) or 'no events'}"
    if report.retired_early:
        yield "Shoes retired early: " + ", ".join(
            f"{count} for {reason}" for reason, count in report.retired_early.items()
        )
    if report.late_payouts:
        yield f"Late payouts: {report.checked['late_payouts']}"
        yield from _some([_describe_late(each) for each in report.late_payouts.values()])
    yield from _describe_voids("Voids", audit.voids.summary())
    yield from _describe_voids(
        "Shoes ended early, each priced with its last round's bets on the next coup",
        audit.early_ends.summary(),
    )
    if (cancelled := audit.voids.cancellations()).count:
        judgement = "MORE THAN CHANCE EXPLAINS" if cancelled.suspicious else "no sign of selection"
        paid = _money(cancelled.would_have_paid) or "nothing"
        yield f"Cancelled bets: {cancelled.count}, which would have paid {paid}: {judgement}"
    if report.unchecked:
        yield "Not checked:"
        yield from _some(
            [_describe_gap(gap) for gap in sorted(report.unchecked, key=lambda gap: gap.routine)]
        )
    yield "No log can show: " + "; ".join(each.message for each in CANNOT_PROVE) + "."


def headline(report: Report, complete: bool = False, strict: bool = False) -> str:
    """What was proved, for whom, and from when to when."""
    about = f"operator {report.operator}" if report.operator else "no stream"
    if report.first_at is not None and report.last_at is not None:
        about += f" from {show_moment(report.first_at)} to {show_moment(report.last_at)}"
    if report.findings:
        extent = "a period of the" if report.coverage == "period" else report.coverage
        return f"FAIL: {_blame(report.findings)} ({extent} log of {about})."
    unusual = sum(not gap.routine for gap in report.unchecked)
    if report.coverage == "whole":
        proved = f"the whole log of {about} is signed and keeps the rules"
    elif report.coverage == "period":
        proved = f"all the log of {about} is signed and keeps the rules, given how things stood before it"
    else:
        proved = f"partial log of {about}: the events given are signed and keep the rules, but others may be missing"
    proved += f"; {unusual} thing(s) that are not routine could not be checked" if unusual else ""
    if report.passes(complete, strict):
        return f"PASS: {proved}."
    wish = "--complete asks that nothing be left unchecked"
    if not report.passes(strict=strict):
        wish = "--strict asks for a whole log or period with only routine gaps"
    return f"FAIL: nothing wrong was found, but {wish} ({proved})."


def _blame(findings: list[Finding]) -> str:
    codes, count = {each.code for each in findings}, f"{len(findings)} finding(s)"
    if signed := sum(each.attributable for each in findings):
        return f"{count}, {signed} of them in what the house signed"
    if Fault.WRONG_SIGNER in codes:
        cause = "a file is not signed by the key that you gave"
    elif Fault.ROOT_MISMATCH not in codes and any(CUT_SHORT in each.message for each in findings):
        cause = "a file is cut short; fetch it again"
    elif codes == {Fault.HISTORY_REWRITTEN}:
        cause = "the server's log is shorter than a checkpoint that you kept"
    elif codes <= {Fault.STREAM_MISSING, Fault.WRONG_MANIFEST}:
        cause = "the files are not the export that their manifest lists; fetch it again"
    else:
        cause = f"{NOT_SIGNED}; a file was damaged or edited"
    return f"{cause}. {count}, none proven against the house"


def _describe_gap(gap: Unchecked) -> str:
    notes = [f"{_money(gap.at_stake)} at stake"] if gap.at_stake else []
    notes += ["routine"] if gap.routine else []
    return f"{gap.stream}: {gap.message}" + (f" ({', '.join(notes)})" if notes else "")


def describe_finding(finding: Finding) -> str:
    places = [(name, number) for name, number in (("event", finding.seq), ("round", finding.round)) if number]
    where = ", ".join([finding.stream, *(f"{name} {number}" for name, number in places)])
    money = _money(finding.at_stake or {})
    return f"{finding.code} at {where}: {finding.message}" + (f" ({money} at stake)" if money else "")


def _describe_late(late: LatePayout) -> str:
    when = "not replayed" if late.after_ms is None else f"{late.after_ms} ms after its round was settled"
    money = _money({late.currency: late.payout})
    return f"{late.stream}, event {late.seq}, round {late.round}: bet {late.bet} paid {money}, {when}"


def _money(amounts: dict[str, int]) -> str:
    return ", ".join(f"{in_major_units(amount, code)} {code}" for code, amount in amounts.items())


def _describe_voids(title: str, voids: VoidSummary) -> Iterator[str]:
    if voids.count:
        yield f"{title}: {voids.count}"
    yield from _some([_describe_void(void) for void in voids.rounds])
    for code, totals in voids.totals.items():
        saved = _money({code: abs(totals.house_saved)})
        side = "neither side" if totals.favours == "neither" else f"the {totals.favours} by {saved}"
        judgement = (
            "MORE THAN CHANCE EXPLAINS" if totals.suspicious else "no sign of selection against players"
        )
        yield f"  In {code} they favour {side}: {totals.deviations} standard deviations, {judgement}"


def _describe_void(void: Void) -> str:
    start = f"{void.stream} round {void.round}: staked {_money(void.staked) or 'nothing'}"
    if void.would_have_paid is None:
        return f"{start}, the log does not show its cards"
    return f"{start}, would have paid {_money(void.would_have_paid) or 'nothing'}"


def _describe_stream(stream: StreamSummary) -> Iterator[str]:
    yield f"{stream.origin}: {stream.size} events, root {stream.root}, signed by {stream.signer or 'no given key'}"
    yield from (f"  rules: {rules}" for rules in dict.fromkeys(stream.rules))


def _some(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MAX_SHOWN])
    if len(lines) > _MAX_SHOWN:
        yield f"  and {len(lines) - _MAX_SHOWN} more, which --json lists"


def count_events(events: dict[str, int]) -> str:
    return f"{sum(events.values())} events of {len(events)} operator(s)"
