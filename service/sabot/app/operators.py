"""Creating an operator, and finding who a key belongs to."""

import secrets
from collections.abc import Mapping

from sabot.app.service import Caller
from sabot.errors import Code, Refusal
from sabot.house import keys
from sabot.house.events import KeyIssued, OperatorCreated
from sabot.house.keys import ROLES, Role
from sabot.store import deployment
from sabot.store.connection import Store

# Stands in the log where an API key's id would.
COMMAND_LINE = "command-line"


def new_keys(operator: str) -> dict[Role, str]:
    return {role: keys.make_key(operator, secrets.token_bytes(32)) for role in ROLES}


def create_operator(store: Store, operator: str, api_keys: Mapping[Role, str]) -> None:
    hashes = {role: keys.hash_key(key) for role, key in api_keys.items()}
    issued = [
        KeyIssued(keys.key_id(key_hash), key_hash, role, COMMAND_LINE) for role, key_hash in hashes.items()
    ]
    deployment.create_operator(store, OperatorCreated(operator, COMMAND_LINE), issued)


def authenticate(store: Store, key: str, needed: Role) -> Caller:
    operator, key_hash = keys.operator_of(key), keys.hash_key(key)
    found = deployment.find_key(store, operator, key_hash) if operator else None
    if operator is None or found is None:
        raise Refusal(
            Code.UNAUTHORIZED, "send a valid API key as `Authorization: Bearer KEY`", "Authorization"
        )
    role, epoch = found
    if not keys.may_act_as(role, needed):
        raise Refusal(Code.FORBIDDEN, f"this needs an {needed} key, not an {role} key", "Authorization")
    return Caller(operator, epoch, role, keys.key_id(key_hash))
