"""Queues a job for the streams that are marked as having work. Any number of dispatchers may run."""

from contextlib import suppress

from rq import Queue

from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import lease, operators_due
from sabot.store.log.freeze import admit
from sabot.store.recovery.rescheduling import reschedule
from sabot.store.registry import list_operators
from sabot_workers.jobs import catch_up
from sabot_workers.queues import enqueue

# A stream that still has work after this time is queued again. Recovery relies on this, not on RQ's registries.
LEASE_MS = 2000
STREAMS_PER_JOB = 20
# With this many jobs waiting, more jobs would only be duplicates.
MAX_WAITING_JOBS = 8

SWEEP_SECONDS = 5

_OPERATORS_PER_SWEEP = 50
_JOB_SECONDS = 300


class Dispatcher:
    def __init__(self, service: Service, queue: Queue) -> None:
        self._service = service
        self._queue = queue
        self._last_served = ""
        self._unswept: list[str] = []
        self._admitted: dict[str, str] = {}

    def admit_operators(self) -> None:
        """Admit each operator again after its server has restarted or changed.

        Until then none of its streams is marked, and there may be no request that would admit the operator.
        """
        store = self._service.store
        for operator in list_operators(store):
            with suppress(Refusal, StoreError):
                incarnation = store.topology.holder(operator).incarnation
                if self._admitted.get(operator) != incarnation:
                    admit(store, operator)
                    self._admitted[operator] = incarnation

    def sweep(self) -> None:
        """Check the next few operators for lost marks, and schedule that work again."""
        store = self._service.store
        self._unswept = self._unswept or list_operators(store)
        for operator in (self._unswept.pop() for _ in self._unswept[:_OPERATORS_PER_SWEEP]):
            with suppress(Refusal, StoreError):
                reschedule(store, operator)

    def dispatch(self) -> None:
        store = self._service.store
        room = MAX_WAITING_JOBS - self._queue.count
        for operator in operators_due(store, "marks", self._last_served):
            if room > 0 and (streams := lease(store, operator, "marks", LEASE_MS, STREAMS_PER_JOB)):
                enqueue(self._queue, catch_up, operator, streams, timeout=_JOB_SECONDS)
                room, self._last_served = room - 1, operator
