"""Lets threads share a round trip: while one is at Redis the others gather, and the next takes them all."""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Group(Generic[Item, Result]):
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.outcome: Sequence[Result] | Exception = ()
        # Held until there is an outcome. An Event does the same at several times the cost.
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
        """A thread that is alone waits for nobody."""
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
