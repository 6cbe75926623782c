"""`sabot init`, `sabot operator create` and `sabot serve`: the parts, one by one, on a Redis of the user's."""

import re
from pathlib import Path

import click

from sabot import ids
from sabot.app.deployment import check_deployment, initialise
from sabot.app.operators import create_operator, issue_admin_key, new_keys
from sabot.app.service import open_store
from sabot.cli import options
from sabot.cli.outcome import json_option, say, say_json
from sabot.errors import Unusable
from sabot.stack.ports import claim_port, resolve, url_of


@click.command()
@click.option(
    "--name", help="The deployment's name in every checkpoint, such as casino.example. Random by default."
)
@options.secrets_lost
@options.accept_unsafe_store
@json_option
def init(name: str | None, secrets_lost: bool, accept_unsafe_store: bool, as_json: bool) -> None:
    """Set up SABOT_REDIS_URL and write its secrets file. Safe to repeat."""
    if name is not None and not re.fullmatch(ids.DEPLOYMENT, name):
        raise Unusable(f"--name must be {ids.DEPLOYMENT_RULE}")
    settings = options.production_settings(accept_unsafe_store)
    identity = initialise(settings, name, secrets_lost)
    if as_json:
        say_json(
            {
                "name": identity.name,
                "verifier_key": identity.verifier_key,
                "secrets_file": str(settings.secrets_file),
            }
        )
        return
    say(
        f"The store is set up as {identity.name}.",
        f"Secrets, to back up and keep private: {settings.secrets_file}",
        f"Verifier key, to give to auditors:    {identity.verifier_key}",
        "Next: sabot operator create ID",
    )


@click.group()
def operator() -> None:
    """Operators: tenants with their own keys, players and tables."""


@operator.command()
@click.argument("operator_id", metavar="ID")
@click.option("--sandbox", is_flag=True, help="Let its tables take a known seed. Never for real money.")
@options.data
@options.accept_unsafe_store
@json_option
def create(
    operator_id: str, sandbox: bool, data: Path | None, accept_unsafe_store: bool, as_json: bool
) -> None:
    """Create an operator and print its three API keys, which cannot be shown again."""
    if not re.fullmatch(ids.ID, operator_id):
        raise Unusable(f"an operator's id must be {ids.ID_RULE}")
    settings = options.chosen_settings(data, accept_unsafe_store)
    identity, keys = check_deployment(settings), new_keys(operator_id)
    create_operator(open_store(settings), operator_id, keys, sandbox)
    result = {"operator": operator_id, **{f"{role}_key": key for role, key in keys.items()}}
    result["verifier_key"] = identity.verifier_key
    if as_json:
        say_json(result)
    else:
        say(*(f"{name:<15} {value}" for name, value in result.items()))


@operator.command("admin-key")
@click.argument("operator_id", metavar="ID")
@options.data
@options.accept_unsafe_store
@json_option
def admin_key(operator_id: str, data: Path | None, accept_unsafe_store: bool, as_json: bool) -> None:
    """Issue another admin key, for an operator that has lost its own."""
    check_deployment(settings := options.chosen_settings(data, accept_unsafe_store))
    key = issue_admin_key(open_store(settings), operator_id)
    say_json({"admin_key": key}) if as_json else say(key)


@click.command()
@options.host
@options.port
@options.processes
@options.accept_unsafe_store
def serve(host: str, port: int, processes: int, accept_unsafe_store: bool) -> None:
    """Serve the API on SABOT_REDIS_URL. Bets are paid only while a sabot-worker runs."""
    from sabot.api import server

    check_deployment(options.production_settings(accept_unsafe_store))
    address = resolve(host)
    port = claim_port(address, port)
    say(f"sabot serve: starting on {url_of(address, port)}", err=True)
    server.serve(address, port, processes)
