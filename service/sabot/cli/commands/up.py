"""`sabot up`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from sabot.cli import options
from sabot.cli.outcome import interrupt_once, json_option, say, say_result
from sabot.stack.supervisor import Plan, Stack, running


@click.command()
@click.option("--data", type=click.Path(path_type=Path), default="./sabot-data", help="Data folder.")
@options.host
@options.port
@options.processes
@click.option("--workers", type=click.IntRange(0, 256), default=1, help="Worker processes.")
@click.option("--demo", is_flag=True, help="Open a table with play money, and print links to it.")
@options.secrets_lost
@json_option
def up(as_json: bool, **plan: Any) -> None:
    """Run a durable Redis, the API and the workers until Ctrl-C."""
    interrupt_once()
    with suppress(KeyboardInterrupt), running(Plan(**plan)) as stack:
        _announce(stack, as_json)
        stack.supervise(lambda news: say(f"sabot up: {news}", err=True))


def _announce(stack: Stack, as_json: bool) -> None:
    folder, demo = stack.folder, stack.demo
    result = {"url": stack.url, "credentials": str(folder.credentials), "verifier": str(folder.verifier_key)}
    say_result(
        as_json,
        result | ({"demo": demo._asdict()} if demo else {}),
        f"Sabot is serving on {stack.url} (reference: {stack.url}/docs). Ctrl-C stops it.",
        f"  API keys:     {folder.credentials}",
        f"  Verifier key: {folder.verifier_key}",
        *([f"  Play:         {demo.table}", f"  Audit:        {demo.console}"] if demo else []),
    )
