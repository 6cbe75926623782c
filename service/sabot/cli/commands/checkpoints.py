"""`sabot checkpoints`."""

import time
from contextlib import suppress
from pathlib import Path

import click

from sabot.audit.report import Finding, Gap
from sabot.auditor.follower import ROUND_SECONDS, Follower, News
from sabot.auditor.kept_checkpoints import keep_all, locked
from sabot.cli import options
from sabot.cli.inputs import key_option, load_keys, load_monitors, monitor_option
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_json, say_result
from sabot.cli.sources import connect
from sabot.cli.verdicts import describe_finding
from sabot.errors import Unusable
from sabot.game.beacon import QUICKNET
from sabot.log.closings import Arrival
from sabot.log.notes import VerifierKey
from sabot.remote.client import Client


@click.command()
@click.argument("url")
@options.keep
@key_option(required=False)
@monitor_option
@click.option("--quiet", is_flag=True, help="Print nothing unless something is wrong, for cron.")
@click.option(
    "--follow",
    is_flag=True,
    help="Go on until Ctrl-C, and note when each beacon round's closing checkpoint arrives.",
)
@json_option
def checkpoints(
    url: str,
    keep: Path,
    keys: tuple[str, ...],
    monitors: tuple[str, ...],
    follow: bool,
    quiet: bool,
    as_json: bool,
) -> int:
    """Save every stream's checkpoint, and check that it extends the one saved before.

    Needs an auditor's key in SABOT_API_KEY. Give the folder to `sabot verify --since` later.
    """
    client, trusted = connect(url), load_keys(keys)
    if follow and monitors:
        raise Unusable("--follow asks no witness; run `checkpoints --witness` beside it")
    if follow:
        return _follow(client, keep, trusted, quiet, as_json)
    with locked(keep):
        report = keep_all(client, keep, trusted, load_monitors(monitors))
    counts = {what: report.checked[what] for what in ("new", "extended", "witnessed")}
    silent = [gap.message for gap in report.unchecked if gap.code == Gap.NOT_WITNESSED]
    if silent and report.passes():
        raise Unusable("; ".join(silent) + ". All else extends what you kept, and is saved")
    if as_json:
        result = {"verdict": "pass" if report.passes() else "fail", "findings": report.findings}
        say_json(result | {"signatures_checked": bool(keys)} | counts)
    elif report.findings:
        say(f"FAIL: {len(report.findings)} finding(s).")
        say(*(f"  {describe_finding(each)}" for each in report.findings))
    elif not quiet:
        say(f"PASS: {counts['extended']} checkpoint(s) extend the kept ones, and {counts['new']} are new.")
        if monitors:
            say(f"The server extends the {counts['witnessed']} checkpoint(s) that the witnesses hold.")
        if not keys:
            say("Their signatures were not checked; give --key for that.")
    return 0 if report.passes() else DISCREPANCY


def _follow(client: Client, keep: Path, keys: list[VerifierKey], quiet: bool, as_json: bool) -> int:
    faults = set[str]()

    def tell(news: News) -> None:
        if isinstance(news, Unusable):
            say(f"sabot: {news}", err=True)
            return
        text = describe_finding(news) if isinstance(news, Finding) else _describe(news)
        is_fault = isinstance(news, Finding) or not news.in_time
        if text not in faults and (is_fault or not quiet):
            say_result(as_json, news, text)
        faults.update([text] * is_fault)

    interrupt_once()
    with suppress(KeyboardInterrupt):
        (follower := Follower(client, keep, keys, tell)).look_round()
        while True:
            time.sleep(ROUND_SECONDS)
            try:
                follower.look_round()
            except Unusable as error:
                tell(error)
    return DISCREPANCY if faults else 0


def _describe(arrival: Arrival) -> str:
    lead = arrival.beacon_due_at - arrival.arrived_at
    when = f"{lead} ms before" if arrival.in_time else f"LATE, {-lead} ms after"
    warning = "" if arrival.chain == QUICKNET.name else ". WARNING: that is no known public beacon"
    held = f"closing checkpoint held {when} its beacon was due on {arrival.chain}"
    return f"{arrival.table} round {arrival.round}: {held}{warning}"
