"""`sabot operator`."""

import re
from pathlib import Path

import click

from sabot import ids
from sabot.app.operators.operators import create_operator, issue_admin_key, new_keys
from sabot.app.recovery.deployment import check_deployment
from sabot.app.service import open_store
from sabot.cli import options
from sabot.cli.outcome import json_option, say_result
from sabot.errors import Unusable


@click.group()
def operator() -> None:
    """Operators: tenants with their own keys, players and tables."""


@operator.command()
@click.argument("operator_id", metavar="ID")
@click.option("--sandbox", is_flag=True, help="Let its tables take a known seed. Never for real money.")
@options.store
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
    say_result(as_json, result, *(f"{name:<15} {value}" for name, value in result.items()))


@operator.command("admin-key")
@click.argument("operator_id", metavar="ID")
@options.store
@json_option
def admin_key(operator_id: str, data: Path | None, accept_unsafe_store: bool, as_json: bool) -> None:
    """Issue another admin key, for an operator that has lost its own."""
    check_deployment(settings := options.chosen_settings(data, accept_unsafe_store))
    key = issue_admin_key(open_store(settings), operator_id)
    say_result(as_json, {"admin_key": key}, key)
