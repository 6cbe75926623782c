"""`sabot verify`."""

from collections.abc import Iterator

import click

from sabot.audit.report import Finding, Report, StreamSummary
from sabot.cli.inputs import audit_files, key_option
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_json
from sabot.house.currencies import in_major_units

_MAX_SHOWN = 20
_ALWAYS_COUNTED = ("events", "shoes", "rounds", "cards", "bets", "payouts")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@key_option
@click.option("--complete", is_flag=True, help="Fail if anything could not be checked.")
@json_option
def verify(files: tuple[str, ...], keys: tuple[str, ...], complete: bool, as_json: bool) -> int:
    """Check exports: signature, tree, and every card, rule and payout.

    Needs no server, Redis or secret. Give the cashier's export and every table's to check balances too.
    """
    report = audit_files(files, keys)
    if as_json:
        say_json(verdict(report, complete))
    else:
        say(*describe(report, complete))
    return 0 if report.passes(complete) else DISCREPANCY


def verdict(report: Report, complete: bool = False) -> dict[str, object]:
    return {
        "verdict": "pass" if report.passes(complete) else "fail",
        "findings": report.findings,
        "unchecked": report.unchecked,
        "streams": report.streams,
        "checked": dict.fromkeys(_ALWAYS_COUNTED, 0) | report.checked,
    }


def describe(report: Report, complete: bool = False) -> Iterator[str]:
    if report.findings:
        yield f"FAIL: {len(report.findings)} finding(s)."
    elif report.passes(complete):
        yield "PASS: the signatures hold, and every card, draw, winner and payout was re-derived."
    else:
        yield "FAIL: nothing wrong was found, but --complete asks that nothing be left unchecked."
    yield from _some([_describe_finding(finding) for finding in report.findings])
    yield "Streams:"
    yield from _some([line for stream in report.streams for line in _describe_stream(stream)])
    yield "Checked: " + ", ".join(
        f"{what.replace('_', ' ')} {count}" for what, count in sorted(report.checked.items())
    )
    if report.unchecked:
        yield "Not checked:"
        yield from _some([f"{gap.stream}: {gap.message}" for gap in report.unchecked])


def _describe_finding(finding: Finding) -> str:
    places = [(name, number) for name, number in (("event", finding.seq), ("round", finding.round)) if number]
    where = ", ".join([finding.stream, *(f"{name} {number}" for name, number in places)])
    money = ", ".join(
        f"{in_major_units(amount, code)} {code}" for code, amount in (finding.at_stake or {}).items()
    )
    return f"{finding.code} at {where}: {finding.message}" + (f" ({money} at stake)" if money else "")


def _describe_stream(stream: StreamSummary) -> Iterator[str]:
    yield f"{stream.origin}: {stream.size} events, root {stream.root}, signed by {stream.signer or 'no given key'}"
    yield from (f"  rules: {rules}" for rules in dict.fromkeys(stream.rules))


def _some(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MAX_SHOWN])
    if len(lines) > _MAX_SHOWN:
        yield f"  and {len(lines) - _MAX_SHOWN} more, which --json lists"
