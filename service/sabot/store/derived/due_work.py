"""Finds and leases work that is due.

A mark says that a stream has work. The append writes the mark, so a lost job does not lose the work.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from redis.exceptions import LockError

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
    """List the operators that have work due in a schedule, with one round trip to each server.

    The list starts behind the operator `after` and wraps around, so a busy operator is not always first. Frozen
    operators, and servers or operators that fail, are left out so that they do not delay the others.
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
    """Try to acquire the archiving lock, and yield whether that worked. The lock only avoids duplicate work."""
    lock = store.of(operator).lock(Keys(operator).archiving, lease_ms / 1000)
    try:
        yield lock.acquire(blocking=False)
    finally:
        with suppress(LockError):
            lock.release()


def mark_count(store: Store, operator: str, stream: str) -> int:
    return int(store.of(operator).hget(Keys(operator).mark_counts, stream) or 0)


def mark_counts(store: Store, operator: str, streams: list[str]) -> list[bytes | None]:
    """Each value changes whenever its stream grows."""
    return list(store.of(operator).hmget(Keys(operator).mark_counts, streams))


def clear_mark(store: Store, operator: str, stream: str, count: int) -> None:
    """Remove a stream's mark, unless the stream has been marked again since `count` was read."""
    store.run("marks", [Keys(operator).marks, Keys(operator).mark_counts], "clear", stream, count)
