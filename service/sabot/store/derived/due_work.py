"""Finds and leases work that is due.

A mark says that a stream has work. The append writes the mark, so a lost job does not lose the work.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, get_args

from redis.exceptions import LockError

from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.node import Node
from sabot.store.notices import notify

Schedule = Literal["marks", "alarms", "audit_marks", "debits_due", "deliveries_due", "anchors_due"]
SCHEDULES: tuple[Schedule, ...] = get_args(Schedule)

_BY_ENDING = {getattr(Keys(""), schedule).partition("}")[2]: schedule for schedule in SCHEDULES}
# Redis serves nobody else during a script, so a scan is split into several.
_OPERATORS_PER_SCRIPT = 200
_YEAR_SECONDS = 365 * 86_400


def schedule_of(key: str) -> Schedule | None:
    return _BY_ENDING.get(key.partition("}")[2])


def is_urgent(overdue_seconds: float) -> bool:
    """Whether somebody waits for a mark. Such a mark has a time near zero, so it is overdue by decades."""
    return overdue_seconds > _YEAR_SECONDS


def lease(
    store: Store, operator: str, schedule: Schedule, lease_ms: int, limit: int
) -> tuple[list[str], int | None]:
    """Take work that is due. It comes due again after the lease, unless it is cleared or rescheduled first.

    Also returns the milliseconds until the schedule is next due, or None if it is empty or the operator is frozen.
    """
    keys = Keys(operator)
    leased, wait_ms = store.run("lease", [keys.clock, keys.house, getattr(keys, schedule)], lease_ms, limit)
    return list(map(bytes.decode, leased)), wait_ms


def scan(store: Store, node: Node, operators: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Yield each schedule that has work, as its key and the milliseconds until it is due.

    An operator that must be admitted is yielded as the key of its house. Other servers' operators are skipped.
    """
    here = [operator for operator in operators if store.topology.holder(operator) is node]
    names = ("house", "clock", *SCHEDULES)
    for first in range(0, len(here), _OPERATORS_PER_SCRIPT):
        chunk = map(Keys, here[first : first + _OPERATORS_PER_SCRIPT])
        arguments = [str(len(names)), *(getattr(keys, name) for keys in chunk for name in names)]
        yield from ((key.decode(), wait_ms) for key, wait_ms in store.run_on(node, "due", arguments))


def hand_back(store: Store, operator: str, streams: Sequence[str]) -> None:
    """End the lease of streams that a job did not finish. They become urgent in this order, behind new urgent work."""
    marks = Keys(operator).marks
    store.of(operator).zadd(marks, {stream: place for place, stream in enumerate(streams, 1)}, lt=True)
    notify(store, marks, -store.now_ms(operator))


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
    store.run("unmark", [Keys(operator).marks, Keys(operator).mark_counts], stream, count)
