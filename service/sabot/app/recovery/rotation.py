"""Replaces the signing key or the master secret. If either is interrupted, run it again."""

import secrets

from msgspec.structs import replace

from sabot.app.keyring import read_keyring, require_replaceable
from sabot.app.operators.operators import COMMAND_LINE
from sabot.app.recovery.deployment import check_deployment, identity_of
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.event import Event
from sabot.files import write_json
from sabot.house.events import MasterSecretRotated, SigningKeyRotated
from sabot.log.rotations import endorsement_text
from sabot.store.connection import Store
from sabot.store.log.freeze import admit
from sabot.store.registry import list_operators
from sabot.store.unlogged.deployment import Identity, append_to_house, read_epoch, write_identity


def rotate_signing_key(settings: Settings) -> str:
    """Replace the signing key, and return the new verifier key. Old signatures still need the old verifier key."""
    store, path = open_store(settings), settings.secrets_file
    require_replaceable(path)
    before, keyring = check_deployment(settings, store), read_keyring(path)
    # Save the new key to disk, not yet in use, before the store is told about it.
    if len(keyring.signing_keys) == 1:
        keyring = replace(keyring, signing_keys=[secrets.token_hex(32), *keyring.signing_keys])
        write_json(path, keyring)
    old, keyring = keyring.signer(), replace(keyring, signing_keys=keyring.signing_keys[:1])
    after = identity_of(keyring)
    if before != after:
        endorsement = old.sign(endorsement_text(after.verifier_key))
        event = SigningKeyRotated(before.verifier_key, after.verifier_key, COMMAND_LINE, endorsement)
        _announce(store, event, after)
    write_json(path, keyring)
    return after.verifier_key


def rotate_master_secret(settings: Settings) -> str:
    """Add a master secret, and return its id. Old secrets stay in the file, for the shoes and keys they made."""
    store, path = open_store(settings), settings.secrets_file
    require_replaceable(path)
    before, keyring = check_deployment(settings, store), read_keyring(path)
    for operator in list_operators(store):
        admit(store, operator)
    keyring = replace(keyring, master_secrets=[*keyring.master_secrets, secrets.token_hex(32)])
    write_json(path, keyring)
    after = replace(before, secret_ids=identity_of(keyring).secret_ids)
    _announce(store, MasterSecretRotated(after.secret_ids[-1], COMMAND_LINE), after)
    return after.secret_ids[-1]


def _announce(store: Store, event: Event, identity: Identity) -> None:
    for operator in list_operators(store):
        if read_epoch(store, operator):
            append_to_house(store, operator, [event])
    write_identity(store, identity, replace=True)
