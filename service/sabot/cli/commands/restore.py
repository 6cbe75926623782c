"""`sabot restore`."""

from contextlib import ExitStack
from pathlib import Path

import click

from sabot.app.recovery import restore as restoring
from sabot.app.recovery.backups import Backup
from sabot.cli import options
from sabot.cli.inputs import key_option, load_keys
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_json
from sabot.cli.verdicts import count_events, describe_finding
from sabot.stack.folder import DataFolder
from sabot.stack.supervisor import start_redis


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--data", type=click.Path(path_type=Path), help="Restore into this new folder for `sabot up`.")
@click.option("--check", is_flag=True, help="Only check that the backup is whole. It needs no Redis.")
@key_option(required=False)
@options.accept_unsafe_store
@json_option
def restore(
    folder: Path,
    data: Path | None,
    check: bool,
    keys: tuple[str, ...],
    accept_unsafe_store: bool,
    as_json: bool,
) -> int:
    """Restore the backup in FOLDER into an empty store, and audit the result. It needs no secret.

    Every operator is frozen until `sabot promote`, so it is safe beside the original.
    """
    interrupt_once()
    events, findings = (source := Backup(folder, load_keys(keys))).check(), []
    if not check:
        with ExitStack() as cleanup:
            if data:
                _, settings = start_redis(DataFolder(data), cleanup)
            else:
                settings = options.production_settings(accept_unsafe_store)
            findings = restoring.restore(settings, source)
    if as_json:
        say_json({"events": events, "findings": findings})
    elif check:
        say(f"The backup is whole: {count_events(events)}, as they were signed.")
    else:
        say(
            f"Restored {count_events(events)}. The store serves what was signed, and its balances follow from it.",
            *(f"Already in the log: {describe_finding(each)}" for each in findings),
            "It is frozen. To play on it, stop the original for good, start Sabot and run `sabot promote`.",
            f"For that the secrets must be at {settings.secrets_file}.",
        )
    return DISCREPANCY if findings else 0
