"""`sabot nightly`."""

from collections.abc import Iterator
from pathlib import Path

import click

from sabot.auditor.nightly.fetching import UNHEARD_FILE
from sabot.auditor.nightly.nights import Choices, Outcome
from sabot.auditor.nightly.run import run_night
from sabot.cli import options
from sabot.cli.inputs import key_option, load_keys, load_monitors, monitor_option, quorum_option, witnesses_of
from sabot.cli.outcome import DISCREPANCY, json_option, say_result
from sabot.cli.sources import chosen_period, connect
from sabot.cli.verdicts import describe
from sabot.errors import Unusable
from sabot.lab.scope import LargeWins
from sabot.log.times import parse_zone


@click.command()
@click.argument("url", required=False)
@options.keep
@key_option()
@monitor_option
@quorum_option
@click.option("--to", "end", metavar="TIME", help="Stop at this date or time, and not at the present.")
@click.option("--tz", default="UTC", help="The time zone of the reports' days.")
@options.large_win
@click.option("--accept", is_flag=True, help="Without a URL: go on past what the last night has found.")
@click.option("--verbose", "-v", is_flag=True, help="Print the verdict also when all is well.")
@json_option
def nightly(
    url: str | None,
    keep: Path,
    keys: tuple[str, ...],
    monitors: tuple[str, ...],
    quorum: int | None,
    end: str | None,
    tz: str,
    large_win: LargeWins,
    accept: bool,
    verbose: bool,
    as_json: bool,
) -> int:
    """Fetch what is new, check it from your saved state, and write the reports of its days, months and years.

    For cron: it is quiet when all is well, and exits as `verify --strict` does. Needs an auditor's key in
    SABOT_API_KEY. Without a URL it checks only the files that it has kept.
    """
    if url and accept:
        raise Unusable("give --accept without a URL, so that it accepts only what you have seen")
    if not url and not (keep / "nights").is_dir():
        raise Unusable(f"{keep} holds no nights yet, so give the server's URL")
    until, asked = chosen_period(None, end, tz).end if end else None, load_monitors(monitors)
    witnesses = witnesses_of([each.key for each in asked], quorum)
    choices = Choices(load_keys(keys), witnesses, parse_zone(tz), large_win)
    outcome = run_night(connect(url) if url else None, keep, choices, asked, until, accept)
    if outcome is None:
        say_result(as_json, {"verdict": "pass", "night": None}, *["Every kept night has passed."] * verbose)
        return 0
    more = {"night": str(outcome.night), "reports": outcome.reports, "alerts": outcome.alerts}
    say_result(as_json, outcome.verdict() | more, *_describe(outcome, verbose))
    return 0 if outcome.has_advanced else DISCREPANCY


def _describe(outcome: Outcome, verbose: bool) -> Iterator[str]:
    if verbose or not outcome.has_advanced:
        yield from describe(outcome.audit, strict=True)
        yield from (f"You have accepted: {each}" for each in outcome.accepted)
    yield from (f"Alert: {alert}." for alert in outcome.alerts)
    if not outcome.has_advanced:
        yield f"The files are in {outcome.night}. {_advice(outcome)}."


def _advice(outcome: Outcome) -> str:
    if outcome.night.parent.name == "rejected":
        return "The saved state stays, and the next run fetches this time again"
    if not outcome.audit.can_go_on:
        return (
            "The saved state cannot go on from them, even with --accept. Keep this folder, and start another"
        )
    if (outcome.night / UNHEARD_FILE).exists() and not outcome.audit.report.findings:
        return "The saved state stays. Check the witness, and run it again"
    return "The saved state stays. Once you have looked into this, run it again with --accept and no URL"
