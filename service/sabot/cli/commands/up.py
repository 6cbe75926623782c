"""`sabot up`."""

from contextlib import suppress
from pathlib import Path

import click

from sabot.cli import options
from sabot.cli.outcome import interrupt_once, json_option, say, say_json
from sabot.stack.supervisor import Plan, Stack, running


@click.command()
@click.option(
    "--data", type=click.Path(path_type=Path), default="./sabot-data", show_default=True, help="Data folder."
)
@options.host
@options.port
@options.processes
@click.option(
    "--workers", type=click.IntRange(0, 256), default=1, show_default=True, help="Worker processes."
)
@click.option("--demo", is_flag=True, help="Open a table with play money, and print links to it.")
@options.secrets_lost
@json_option
def up(
    data: Path,
    host: str,
    port: int,
    processes: int,
    workers: int,
    demo: bool,
    secrets_lost: bool,
    as_json: bool,
) -> None:
    """Run a durable Redis, the API and the workers until Ctrl-C."""
    interrupt_once()
    with (
        suppress(KeyboardInterrupt),
        running(Plan(data, host, port, processes, workers, secrets_lost, demo)) as stack,
    ):
        _announce(stack, as_json)
        stack.supervise(lambda news: say(f"sabot up: {news}", err=True))


def _announce(stack: Stack, as_json: bool) -> None:
    folder = stack.folder
    if as_json:
        say_json(
            {"url": stack.url, "credentials": str(folder.credentials), "verifier": str(folder.verifier_key)}
            | ({"demo": stack.demo._asdict()} if stack.demo else {})
        )
        return
    say(
        f"Sabot is serving on {stack.url} (reference: {stack.url}/docs). Ctrl-C stops it.",
        f"  API keys:     {folder.credentials}",
        f"  Verifier key: {folder.verifier_key}",
        *(
            [f"  Play:         {stack.demo.table}", f"  Audit:        {stack.demo.console}"]
            if stack.demo
            else []
        ),
    )
