"""A worker's memory of when each operator next has work in one schedule."""

import heapq
import threading
import time

from redis import ResponseError

from sabot.store.connection import Store, StoreError
from sabot.store.derived.due_work import Schedule, lease
from sabot.store.node import Node
from sabot_workers.failures import log

RETRY_MS = 500


class Agenda:
    """Operators by due time. A time that is too early costs only one empty lease, so the earlier time always wins."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        # A heap. An entry that no longer matches `_due` is skipped.
        self._order: list[tuple[float, str]] = []
        self._changed = threading.Condition()

    def note(self, operator: str, wait_ms: float = 0) -> None:
        due = time.monotonic() + wait_ms / 1000
        with self._changed:
            if due < self._due.get(operator, float("inf")):
                self._due[operator] = due
                heapq.heappush(self._order, (due, operator))
                if self._order[0][0] == due:
                    self._changed.notify()

    def take(self, seconds: float = 1) -> dict[str, float]:
        """Remove the operators that are due, and return how many seconds each is overdue, longest first.

        If none is due, wait for up to `seconds`. The caller must lease each operator's work, or note it again.
        """
        deadline, taken = time.monotonic() + seconds, dict[str, float]()
        with self._changed:
            while True:
                now = time.monotonic()
                while self._order and self._order[0][0] <= now:
                    due, operator = heapq.heappop(self._order)
                    if self._due.get(operator) == due:
                        taken[operator] = now - self._due.pop(operator)
                if taken or now >= deadline:
                    return taken
                self._changed.wait(min(deadline, self._order[0][0] if self._order else deadline) - now)


class ScheduleAgenda(Agenda):
    """The agenda of a schedule in Redis. Each lease notes when the operator is next due."""

    def __init__(self, store: Store, schedule: Schedule) -> None:
        super().__init__()
        self._store, self._schedule = store, schedule
        self._failed_at: dict[Node | None, float] = {}

    def lease(self, operator: str, lease_ms: int, limit: int) -> list[str]:
        """Lease due work. If that fails, return none and try again later.

        A server that has just failed is not asked, so its timeouts do not add up and delay other servers' operators.
        """
        leased, node = list[str](), None
        wait_ms: int | None = RETRY_MS
        try:
            node = self._store.topology.holder(operator)
            if time.monotonic() > self._failed_at.get(node, 0) + RETRY_MS / 1000:
                self._store.unpin()
                leased, wait_ms = lease(self._store, operator, self._schedule, lease_ms, limit)
                self._failed_at.pop(node, None)
        except ResponseError as error:
            log.warning("the %s of %s will be tried again: %s", self._schedule, operator, error)
        except StoreError as error:
            if node not in self._failed_at:
                log.warning("failing, and will keep trying: %s", error)
            self._failed_at[node] = time.monotonic()
        if wait_ms is not None:
            self.note(operator, wait_ms)
        return leased
