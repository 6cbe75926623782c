"""Limits concurrent requests, so that no player or operator can take all of this process's threads."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from sabot.errors import Code, Refusal


class _ThisThread(threading.local):
    # Gives the thread's turn to the next request. Call it before waiting for someone else, and only under a quota.
    step_aside: Callable[[], object] = staticmethod(lambda: None)


this_thread = _ThisThread()


class Quotas:
    def __init__(self, code: Code, what: str) -> None:
        self._code = code
        self._what = what
        self._lock = threading.Lock()
        self._taken: Counter[str] = Counter()

    @contextmanager
    def acquire(self, most_by_holder: Mapping[str, int]) -> Iterator[None]:
        """Take one slot of each holder's quota. If any quota is full, refuse without waiting."""
        with self._lock:
            for holder, most in most_by_holder.items():
                if self._taken[holder] >= most:
                    raise Refusal(self._code, f"{holder} already has {most} {self._what}")
            self._taken.update(most_by_holder.keys())
        try:
            yield
        finally:
            with self._lock:
                for holder in most_by_holder:
                    self._taken[holder] -= 1
                    if not self._taken[holder]:
                        del self._taken[holder]
