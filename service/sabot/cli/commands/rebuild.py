"""`sabot rebuild`."""

from pathlib import Path

import click

from sabot.app.recovery import rebuild as rebuilding
from sabot.cli import options
from sabot.cli.outcome import json_option, say, say_json


@click.command()
@click.argument("operator", required=False)
@click.option("--pay-adjusted", is_flag=True, help="Also pay dropped bets that have an adjustment.")
@options.store
@json_option
def rebuild(
    operator: str | None, pay_adjusted: bool, data: Path | None, accept_unsafe_store: bool, as_json: bool
) -> None:
    """Restore balances, projections, indexes, idempotency keys and trees from the log, for one operator or all.

    An operator's calls get 503 until its turn is over. If this is interrupted, run it again.
    """
    done, notices = {}, {}
    settings = options.chosen_settings(data, accept_unsafe_store)
    for name, events, found in rebuilding.rebuild(settings, operator, pay_adjusted):
        done[name], notices[name] = events, found
        if not as_json:
            say(f"Rebuilt {name} from {events} events.", *found)
    if as_json:
        say_json({"events": done, "notices": notices})
