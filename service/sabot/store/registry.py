"""The list of the deployment's operators."""

from sabot.store.connection import Store
from sabot.store.keyspace import OPERATORS


def list_operators(store: Store) -> list[str]:
    return sorted(map(bytes.decode, store.topology.holder(OPERATORS).redis.smembers(OPERATORS)))


def register_operator(store: Store, operator: str) -> None:
    store.of(OPERATORS).sadd(OPERATORS, operator)
    store.confirm(OPERATORS)
