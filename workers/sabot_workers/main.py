"""The `sabot-worker` command."""

import click

from sabot.app.diagnostics import lifecycle, log_as_json
from sabot.app.recovery.deployment import check_deployment
from sabot.app.service import Service, open_queue_server
from sabot.cli.options import accept_unsafe_store, production_settings
from sabot.cli.outcome import run
from sabot_workers.worker import work


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sabot-baccarat")
@accept_unsafe_store
def worker(accept_unsafe_store: bool) -> None:
    """Settle bets, sign checkpoints and run timed tables on SABOT_REDIS_URL. Run as many as you like."""
    settings = production_settings(accept_unsafe_store)
    check_deployment(settings)
    open_queue_server(settings).redis.ping()
    log_as_json("worker", settings.log_level)
    lifecycle.info("sabot-worker: working")
    work(Service(settings))
    lifecycle.info("sabot-worker: stopped")


def main() -> None:
    run(worker, "sabot-worker")
