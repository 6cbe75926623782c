"""Creates an operator, and issues a new admin key to an operator that has lost its keys."""

import secrets
from collections.abc import Mapping

from sabot.errors import Unusable
from sabot.house import keys
from sabot.house.events import KeyIssued, OperatorCreated
from sabot.house.free_play import is_free_play
from sabot.house.keys import ROLES, Role
from sabot.store.connection import Store
from sabot.store.unlogged import deployment

# The log records this in place of an API key's id.
COMMAND_LINE = "command-line"


def new_keys(operator: str) -> dict[Role, str]:
    return {role: keys.make_key(operator, secrets.token_bytes(32)) for role in ROLES}


def _issued(role: Role, key: str) -> KeyIssued:
    digest = keys.hash_key(key)
    return KeyIssued(keys.key_id(digest), digest, role, COMMAND_LINE)


def create_operator(store: Store, operator: str, api_keys: Mapping[Role, str], sandbox: bool = False) -> None:
    if is_free_play(operator):
        raise Unusable(f"the id {operator} has the form that is kept for free play")
    issued = [_issued(role, key) for role, key in api_keys.items()]
    deployment.create_operator(store, OperatorCreated(operator, COMMAND_LINE, sandbox), issued)


def issue_admin_key(store: Store, operator: str) -> str:
    if deployment.read_epoch(store, operator) is None:
        raise Unusable(f"there is no operator {operator}")
    key = new_keys(operator)["admin"]
    deployment.append_to_house(store, operator, [_issued("admin", key)])
    return key
