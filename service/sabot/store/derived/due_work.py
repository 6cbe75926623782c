"""Marks say which streams have work. They are written by the append, so no queue can lose one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from sabot.store.connection import Store, StoreError
from sabot.store.keyspace import Keys
from sabot.store.registry import list_operators
from sabot.store.topology import Node

Schedule = Literal["marks", "alarms", "audit_marks", "debits_due", "deliveries_due"]


def lease(store: Store, operator: str, schedule: Schedule, lease_ms: int, limit: int) -> list[str]:
    """Take work that is due. It comes due again after the lease, unless it is cleared or rescheduled first."""
    leased = store.run("marks", [getattr(Keys(operator), schedule)], "lease", lease_ms, limit)
    return list(map(bytes.decode, leased))


def operators_due(store: Store, schedule: Schedule, after: str = "") -> list[str]:
    """Those that have something due in that set of theirs, in one round trip to each server.

    They come in turn after the one named, so that a busy operator is not always served first. A server or an
    operator that fails or is held is left out, so that it holds up no other.
    """
    by_node, due = defaultdict[Node, list[str]](list), list[str]()
    for keys in map(Keys, list_operators(store)):
        by_node[store.topology.holder(keys.operator)] += (getattr(keys, schedule), keys.house)
    for node, names in by_node.items():
        with suppress(StoreError):
            due += (Keys.operator_of(key.decode()) for key in store.run_on(node, "due", names))
    return sorted(due, key=lambda name: (name <= after, name))


@contextmanager
def archiving(store: Store, operator: str, lease_ms: int) -> Iterator[bool]:
    """Whether it is this process's turn. Two at once would only waste work."""
    yield (is_mine := bool(store.of(operator).set(Keys(operator).archiving, "1", nx=True, px=lease_ms)))
    if is_mine:
        store.of(operator).delete(Keys(operator).archiving)


def mark_count(store: Store, operator: str, stream: str) -> int:
    return int(store.of(operator).hget(Keys(operator).mark_counts, stream) or 0)


def clear_mark(store: Store, operator: str, stream: str, count: int) -> None:
    """Does nothing if the stream has been marked since `count` was read."""
    store.run("marks", [Keys(operator).marks, Keys(operator).mark_counts], "clear", stream, count)
