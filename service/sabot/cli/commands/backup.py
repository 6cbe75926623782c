"""`sabot backup`."""

from pathlib import Path

import click

from sabot.app.recovery.backups import take_backup
from sabot.app.recovery.deployment import check_deployment
from sabot.app.service import Service
from sabot.cli import options
from sabot.cli.outcome import interrupt_once, json_option, say_result
from sabot.cli.verdicts import count_events


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@options.store
@json_option
def backup(folder: Path, data: Path | None, accept_unsafe_store: bool, as_json: bool) -> None:
    """Write every operator's whole log to a new FOLDER, and read it back. Play can go on meanwhile."""
    interrupt_once()
    service = Service(settings := options.chosen_settings(data, accept_unsafe_store))
    events = take_backup(service, check_deployment(settings, service.store), folder)
    text = f"Wrote {count_events(events)} to {folder}. The secrets file is not in it: keep that apart."
    say_result(as_json, {"folder": str(folder), "events": events}, text)
