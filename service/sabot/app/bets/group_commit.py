"""Lets threads share one round trip to Redis.

While one group is at Redis, new threads join the next group. Its first thread does the work for all of them.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Group(Generic[Item, Result]):
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.outcome: Sequence[Result] | Exception = ()
        # Locked until there is an outcome. A `threading.Event` would also work, but is several times slower.
        self.pending = threading.Lock()
        self.pending.acquire()


class GroupCommit(Generic[Item, Result]):
    def __init__(self) -> None:
        self._joining = threading.Lock()
        self._working = threading.Lock()
        self._open: _Group[Item, Result] | None = None

    def submit(
        self, items: Sequence[Item], work: Callable[[list[Item]], Sequence[Result]]
    ) -> Sequence[Result]:
        """Add the items to the next group, and return their results. With no other thread, `work` runs at once."""
        with self._joining:
            group = self._open = self._open or _Group()
            place = len(group.items)
            group.items += items
        if place == 0:
            with self._working:
                with self._joining:
                    self._open = None
                try:
                    group.outcome = work(group.items)
                except Exception as error:
                    group.outcome = error
            group.pending.release()
        with group.pending:
            outcome = group.outcome
        if isinstance(outcome, Exception):
            raise outcome
        return outcome[place : place + len(items)]
