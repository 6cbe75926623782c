"""Gives a data folder its secrets, operator and credentials. Each step can be interrupted and run again."""

from msgspec.structs import replace

from sabot.app.operators.operators import create_operator, new_keys
from sabot.app.recovery.deployment import initialise
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.files import read_json, write_durably, write_json
from sabot.stack.folder import OPERATOR, Credentials, DataFolder
from sabot.store.log.freeze import freeze
from sabot.store.registry import list_operators
from sabot.store.unlogged.deployment import read_epoch


def prepare(folder: DataFolder, settings: Settings, url: str, secrets_lost: bool) -> None:
    verifier_key = initialise(settings, secrets_lost=secrets_lost).verifier_key
    folder.note_format()
    publish(folder, verifier_key)
    store = open_store(settings)
    for operator in list_operators(store) if folder.is_a_copy() else ():
        freeze(store, operator, "its data folder is a copy")
    folder.note_home()
    is_new = read_epoch(store, OPERATOR) is None
    # The keys are on disk before the store accepts them, so no crash can lose them.
    if is_new:
        keys = new_keys(OPERATOR)
        write_json(
            folder.credentials,
            Credentials(url, keys["admin"], keys["integrator"], keys["auditor"], verifier_key),
        )
        create_operator(store, OPERATOR, keys)
    elif folder.credentials.exists():
        stored = read_json(folder.credentials, Credentials)
        if (current := replace(stored, url=url, verifier_key=verifier_key)) != stored:
            write_json(folder.credentials, current)


def publish(folder: DataFolder, verifier_key: str) -> None:
    """Add a key to the folder's verifier.pub. Earlier keys stay, to verify older receipts and exports."""
    published = folder.verifier_key.read_bytes() if folder.verifier_key.exists() else b""
    if verifier_key.encode() not in published:
        write_durably(folder.verifier_key, f"{verifier_key}\n".encode() + published, mode=0o644)
