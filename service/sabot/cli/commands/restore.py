"""`sabot restore`."""

from contextlib import ExitStack
from pathlib import Path

import click

from sabot.app.recovery import restore as restoring
from sabot.app.recovery.reading import Backup
from sabot.cli import options
from sabot.cli.inputs import key_option, load_keys
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_json
from sabot.cli.verdicts import count_events, describe_finding
from sabot.stack.folder import DataFolder
from sabot.stack.supervisor import start_redis


@click.command()
@click.argument("backup")
@click.option("--data", type=click.Path(path_type=Path), help="Restore into this new folder for `sabot up`.")
@click.option("--check", is_flag=True, help="Only check that the backup is whole. It needs no Redis.")
@key_option(required=False)
@options.accept_unsafe_store
@json_option
def restore(
    backup: str,
    data: Path | None,
    check: bool,
    keys: tuple[str, ...],
    accept_unsafe_store: bool,
    as_json: bool,
) -> int:
    """Restore BACKUP into an empty store, and audit the result. It needs no secret.

    BACKUP is a folder or a bucket. Of a chain, that means the latest; name a file in its backups/ for another.
    Every operator is frozen until `sabot promote`, so it is safe beside the original.
    """
    interrupt_once()
    events, findings = (source := Backup(backup, load_keys(keys))).check(), []
    say(*source.warnings(), err=True)
    if not check:
        with ExitStack() as cleanup:
            if data:
                _, settings = start_redis(DataFolder(data), cleanup)
            else:
                settings = options.production_settings(accept_unsafe_store)
            findings = restoring.restore(settings, source)
    if as_json:
        say_json(
            {"events": events, "findings": findings, "address": source.address, "left_out": source.left_out}
        )
    elif check:
        say(f"The backup is whole: {count_events(events)}, as they were signed, in {source.address}.")
    else:
        say(
            f"Restored {count_events(events)} from {source.address}.",
            "The store serves what was signed, and its balances follow from it."
            if not source.frozen
            else f"The store serves what was signed. Balances were not compared for: {', '.join(source.frozen)}.",
            *(f"Already in the log: {describe_finding(each)}" for each in findings),
            "It is frozen. To play on it, stop the original for good, start Sabot and run `sabot promote`.",
            f"For that the secrets must be at {settings.secrets_file}.",
        )
    return DISCREPANCY if findings or source.left_out else 0
