"""`sabot checkpoints`."""

import fcntl
from pathlib import Path

import click

from sabot.app.witness import witness
from sabot.cli.inputs import key_option, load_keys
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_json
from sabot.cli.sources import connect
from sabot.cli.verify import describe_finding


@click.command()
@click.argument("url")
@click.option(
    "--keep",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    help="One folder for each operator.",
)
@key_option(required=False)
@click.option("--quiet", is_flag=True, help="Print nothing unless something is wrong, for cron.")
@json_option
def checkpoints(url: str, keep: Path, keys: tuple[str, ...], quiet: bool, as_json: bool) -> int:
    """Save every stream's checkpoint, and check that it extends the one saved before.

    Needs an auditor's key in SABOT_API_KEY. Give the folder to `sabot verify --since` later.
    """
    client, trusted = connect(url), load_keys(keys)
    keep.mkdir(parents=True, exist_ok=True)
    with (keep / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        report = witness(client, keep, trusted)
    counts = {"new": report.checked["new"], "extended": report.checked["extended"]}
    if as_json:
        say_json(
            {
                "verdict": "pass" if report.passes() else "fail",
                "findings": report.findings,
                "signatures_checked": bool(keys),
            }
            | counts
        )
    elif report.findings:
        say(
            f"FAIL: {len(report.findings)} finding(s).",
            *(f"  {describe_finding(each)}" for each in report.findings),
        )
    elif not quiet:
        say(f"PASS: {counts['extended']} checkpoint(s) extend the kept ones, and {counts['new']} are new.")
        if not keys:
            say("Their signatures were not checked; give --key for that.")
    return 0 if report.passes() else DISCREPANCY
