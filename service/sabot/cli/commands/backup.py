"""`sabot backup`."""

from dataclasses import asdict
from pathlib import Path

import click

from sabot.app.recovery.backups import back_up
from sabot.cli import options
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_result
from sabot.cli.verdicts import count_events


@click.command()
@click.argument("place")
@click.option("--incremental", is_flag=True, help="Add only what is new to the chain of backups in PLACE.")
@click.option(
    "--check", is_flag=True, help="Also read the chain's older events, and copy damaged ones again."
)
@options.store
@json_option
def backup(
    place: str, incremental: bool, check: bool, data: Path | None, accept_unsafe_store: bool, as_json: bool
) -> int:
    """Write every operator's log to PLACE, and read it back. Play can go on meanwhile.

    PLACE is a new folder, or with --incremental the same folder each time. A bucket's address implies --incremental.
    It exits with 1 if an operator had to be left out.
    """
    interrupt_once()
    taken = back_up(options.chosen_settings(data, accept_unsafe_store), place, incremental, check)
    say(
        *(f"Worked around damage that earlier backups still have: {each}" for each in taken.damage),
        *(f"Saved as it is, with no new checkpoint: {reason}" for reason in taken.frozen.values()),
        *(f"NOT backed up: operator {name} cannot be read: {why}" for name, why in taken.left_out.items()),
        err=True,
    )
    text = (
        f"Wrote {count_events(taken.events)} to {taken.address}, and had to copy {taken.copied}."
        " The secrets file is not in it: keep that apart."
    )
    say_result(as_json, {"folder": place, **asdict(taken)}, text)
    return DISCREPANCY if taken.left_out else 0
