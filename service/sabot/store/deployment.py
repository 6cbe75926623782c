"""What the store knows of the deployment: its public identity and its operators."""

from collections.abc import Iterable

import msgspec

from sabot import canonical
from sabot.errors import Unusable
from sabot.event import Event, Value
from sabot.house.events import KeyIssued, OperatorCreated
from sabot.store.append import Append
from sabot.store.connection import Store
from sabot.store.house import add_to_house
from sabot.store.keyspace import DEPLOYMENT, OPERATORS, Keys

FORMAT = "sabot-store/1"


class Identity(Value, frozen=True):
    """Enough to notice that a process has been given another deployment's secrets."""

    format: str
    name: str
    verifier_key: str
    # Of every master secret so far; the last is in use.
    secret_ids: list[str]


def read_identity(store: Store) -> Identity | None:
    stored = store.redis.get(DEPLOYMENT)
    if stored is None:
        return None
    if (found := msgspec.json.decode(stored).get("format")) != FORMAT:
        raise Unusable(f"the store has the format {found}, and this version reads {FORMAT}")
    return msgspec.json.decode(stored, type=Identity)


def write_identity(store: Store, identity: Identity, replace: bool) -> None:
    store.redis.set(DEPLOYMENT, canonical.encode(identity), nx=not replace)


def list_operators(store: Store) -> list[str]:
    return sorted(operator.decode() for operator in store.redis.smembers(OPERATORS))


def read_epoch(store: Store, operator: str) -> int | None:
    """None if there is no such operator."""
    epoch = store.redis.hget(Keys(operator).house, "epoch")
    return int(epoch) if epoch else None


def create_operator(store: Store, created: OperatorCreated, issued: Iterable[KeyIssued]) -> None:
    # Listed first: a name without an operator is harmless, an operator that no worker knows of is not.
    store.redis.sadd(OPERATORS, created.operator)
    append = Append(store, created.operator)
    append.expect(append.keys.house, "epoch", "", Unusable(f"operator {created.operator} already exists"))
    add_to_house(append, [created, *issued]).commit()


def append_to_house(store: Store, operator: str, events: Iterable[Event]) -> None:
    add_to_house(Append(store, operator), events).commit()
