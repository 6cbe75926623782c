"""Marks say which streams have work. They are written by the append, so no queue can lose one."""

from itertools import compress
from typing import Literal

from sabot.store.connection import Store
from sabot.store.keyspace import OPERATORS, Keys


def operators_due(
    store: Store,
    sorted_set: Literal["marks", "alarms", "audit_marks", "debits_due", "deliveries_due"],
    after: str = "",
) -> list[str]:
    """Those that have something due in that set of theirs. It takes two round trips however many there are.

    They come in turn after the one named, so that a busy operator is not always served first.
    """
    members, (seconds, microseconds) = (
        store.redis.pipeline(transaction=False).smembers(OPERATORS).time().execute()
    )
    operators = sorted(map(bytes.decode, members), key=lambda name: (name <= after, name))
    counting = store.redis.pipeline(transaction=False)
    for operator in operators:
        counting.zcount(getattr(Keys(operator), sorted_set), "-inf", seconds * 1000 + microseconds // 1000)
    return list(compress(operators, counting.execute()))


class Marks:
    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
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

    def count(self, stream: str) -> int:
        return int(self._store.redis.hget(self._keys[1], stream) or 0)

    def clear(self, stream: str, count: int) -> None:
        """Does nothing if the stream has been marked since `count` was read."""
        self._store.run("marks", self._keys, "clear", stream, count)
