"""`sabot init`."""

import re

import click

from sabot import ids
from sabot.app.recovery.deployment import initialise
from sabot.cli import options
from sabot.cli.outcome import json_option, say_result
from sabot.errors import Unusable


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
    say_result(
        as_json,
        {
            "name": identity.name,
            "verifier_key": identity.verifier_key,
            "secrets_file": str(settings.secrets_file),
        },
        f"The store is set up as {identity.name}.",
        f"Secrets, to back up and keep private: {settings.secrets_file}",
        f"Verifier key, to give to auditors:    {identity.verifier_key}",
        "Next: sabot operator create ID",
    )
