"""`sabot serve`."""

import click

from sabot.app.recovery.deployment import check_deployment
from sabot.cli import options
from sabot.cli.outcome import say
from sabot.stack.ports import claim_port, resolve, url_of


@click.command()
@options.host
@options.port
@options.processes
@options.accept_unsafe_store
def serve(host: str, port: int, processes: int, accept_unsafe_store: bool) -> None:
    """Serve the API on SABOT_REDIS_URL. Bets are paid only while a sabot-worker runs."""
    from sabot.api.server.processes import serve as run_server

    check_deployment(options.production_settings(accept_unsafe_store))
    address = resolve(host)
    port = claim_port(address, port)
    say(f"sabot serve: starting on {url_of(address, port)}", err=True)
    run_server(address, port, processes)
