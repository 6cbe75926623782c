"""`sabot rotate`."""

from pathlib import Path

import click

from sabot.app.recovery.rotation import rotate_master_secret, rotate_signing_key
from sabot.cli import options
from sabot.cli.outcome import json_option, say_result
from sabot.stack.first_start import publish
from sabot.stack.folder import DataFolder


@click.group()
def rotate() -> None:
    """Replace a secret."""


@rotate.command("signing-key")
@options.store
@json_option
def signing_key(data: Path | None, accept_unsafe_store: bool, as_json: bool) -> None:
    """Replace the key that signs receipts and checkpoints."""
    verifier_key = rotate_signing_key(options.chosen_settings(data, accept_unsafe_store))
    if data:
        publish(DataFolder(data), verifier_key)
    say_result(
        as_json,
        {"verifier_key": verifier_key},
        f"New verifier key: {verifier_key}",
        "Give it to auditors, who keep the old one too. Then copy the secrets file to every host and restart",
        "the API and the workers: each signs with the old key until it does.",
        "If you have witnesses, give them the key too: each refuses with 403 until then. See `sabot doctor`.",
    )


@rotate.command("master-secret")
@options.store
@json_option
def master_secret(data: Path | None, accept_unsafe_store: bool, as_json: bool) -> None:
    """Add a master secret, from which all later shoes are seeded."""
    secret_id = rotate_master_secret(options.chosen_settings(data, accept_unsafe_store))
    say_result(
        as_json,
        {"secret_id": secret_id},
        f"New master secret: {secret_id}",
        "Back up the secrets file. Then copy it to every host and restart the API and the workers: until it does,",
        "a process seeds shoes from the old secret and cannot deal those of the new one.",
    )
