"""Replaces the signing key. Whatever the old one signed still verifies under the old verifier key."""

import secrets

from msgspec.structs import replace

from sabot.app.deployment import check_deployment, identity_of
from sabot.app.files import write_json
from sabot.app.keyring import read_keyring
from sabot.app.operators import COMMAND_LINE
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.house.events import SigningKeyRotated
from sabot.store.deployment import append_to_house, list_operators, read_epoch, write_identity


def rotate_signing_key(settings: Settings) -> str:
    """Returns the new verifier key. If this is interrupted, the old key stays in use; run it again."""
    store, path = open_store(settings), settings.secrets_file
    before, keyring = check_deployment(settings, store), read_keyring(path)
    # The new key is on disk, but not in use, before the store hears of it.
    if len(keyring.signing_keys) == 1:
        keyring = replace(keyring, signing_keys=[secrets.token_hex(32), *keyring.signing_keys])
        write_json(path, keyring)
    keyring = replace(keyring, signing_keys=keyring.signing_keys[:1])
    after = identity_of(keyring)
    if before != after:
        for operator in list_operators(store):
            if read_epoch(store, operator):
                append_to_house(
                    store,
                    operator,
                    [SigningKeyRotated(before.verifier_key, after.verifier_key, COMMAND_LINE)],
                )
        write_identity(store, after, replace=True)
    write_json(path, keyring)
    return after.verifier_key
