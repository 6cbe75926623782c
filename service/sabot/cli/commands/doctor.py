"""`sabot doctor`."""

from pathlib import Path

import click

from sabot.app.monitoring.doctor import Check, examine
from sabot.cli import options
from sabot.cli.outcome import DISCREPANCY, json_option, say_result
from sabot.errors import Unusable


@click.command()
@options.store
@json_option
def doctor(data: Path | None, accept_unsafe_store: bool, as_json: bool) -> int:
    """Check the settings, Redis, secrets, archive, workers and operators, and say what to mend.

    Exits with 1 if there is a fault; warnings alone do not count.
    """
    checks: list[Check] = []
    try:
        checks += examine(options.chosen_settings(data, accept_unsafe_store))
    except Unusable as error:
        checks.append(Check("settings", "fault", str(error)))
    lines = (
        f"{each.level:<8}{each.subject}" + (f": {each.advice}" if each.advice else "") for each in checks
    )
    say_result(as_json, {"checks": checks}, *lines)
    return DISCREPANCY if any(each.level == "fault" for each in checks) else 0
