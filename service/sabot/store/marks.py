"""Marks say which streams have work. They are written by the append, so no queue can lose one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from sabot.store.connection import Store, StoreError
from sabot.store.deployment import list_operators
from sabot.store.keyspace import Keys
from sabot.store.nodes import Node


def operators_due(
    store: Store,
    sorted_set: Literal["marks", "alarms", "audit_marks", "debits_due", "deliveries_due"],
    after: str = "",
) -> list[str]:
    """Those that have something due in that set of theirs, in one round trip to each server.

    They come in turn after the one named, so that a busy operator is not always served first. A server or an
    operator that fails or is held is left out, so that it holds up no other.
    """
    by_node, due = defaultdict[Node, list[str]](list), list[str]()
    for keys in map(Keys, list_operators(store)):
        by_node[store.topology.holder(keys.operator)] += (getattr(keys, sorted_set), keys.house)
    for node, names in by_node.items():
        with suppress(StoreError):
            due += (Keys.operator_of(key.decode()) for key in store.run_on(node, "due", names))
    return sorted(due, key=lambda name: (name <= after, name))


class Marks:
    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
        self._operator = operator
        self._keys = [Keys(operator).marks, Keys(operator).mark_counts]
        self._alarms = Keys(operator).alarms

    def lease(self, lease_ms: int, limit: int) -> list[str]:
        """Streams whose work is due. Each comes due again after the lease, unless it is cleared first."""
        return [stream.decode() for stream in self._store.run("marks", self._keys, "lease", lease_ms, limit)]

    def lease_alarms(self, lease_ms: int, limit: int) -> list[str]:
        """Likewise the timed tables that are due. A table's next append sets its alarm anew."""
        return [
            table.decode() for table in self._store.run("marks", [self._alarms], "lease", lease_ms, limit)
        ]

    @contextmanager
    def archiving(self, lease_ms: int) -> Iterator[bool]:
        """Whether it is this process's turn. Two at once would only waste work."""
        key = Keys(self._operator).archiving
        yield (is_mine := bool(self._store.of(self._operator).set(key, "1", nx=True, px=lease_ms)))
        if is_mine:
            self._store.of(self._operator).delete(key)

    def count(self, stream: str) -> int:
        return int(self._store.of(self._operator).hget(self._keys[1], stream) or 0)

    def clear(self, stream: str, count: int) -> None:
        """Does nothing if the stream has been marked since `count` was read."""
        self._store.run("marks", self._keys, "clear", stream, count)
