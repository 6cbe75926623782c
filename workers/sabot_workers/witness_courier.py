"""Anchors streams and calls witnesses. Each witness has threads of its own, so a slow one delays no other."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from sabot.app.history.anchoring import anchor, begin_anchoring
from sabot.app.history.cosigning import cosign, schedule_lagging
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.anchors import ANCHOR, has_work
from sabot.store.registry import list_operators
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.failures import log, retried_later
from sabot_workers.rotation import Rotation

# An anchor's lease is not ended early, so this is also the time between two anchors of an operator in play. A call
# that takes longer may be made again by another worker, which costs only a 409.
LEASE_MS = 2000
SWEEP_SECONDS = 1
THREADS_PER_LANE = 16
# How long a worker that stops waits for the witnesses.
FINISH_SECONDS = 2

_WORK_PER_LEASE = 32
_OPERATORS_PER_SWEEP = 20


class _Lane:
    """Does one kind of work for operators in turn. Work that is asked for while it runs is done once more."""

    def __init__(self, work: Callable[[str], None]) -> None:
        self._work, self._queue = work, SimpleQueue[str]()
        self._lock, self._threads = threading.Lock(), 0
        # The operators that wait or are being served, and whether each has been asked for since its turn began.
        self._is_wanted: dict[str, bool] = {}

    def add(self, operator: str) -> None:
        with self._lock:
            if operator not in self._is_wanted:
                self._queue.put(operator)
            self._is_wanted[operator] = True
            if self._threads < min(len(self._is_wanted), THREADS_PER_LANE):
                self._threads += 1
                # A daemon, so that a slow witness does not delay an exit. The work is due again after its lease.
                threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            operator = self._queue.get()
            with self._lock:
                self._is_wanted[operator] = False
            self._work(operator)
            with self._lock:
                if self._is_wanted[operator]:
                    self._queue.put(operator)
                else:
                    del self._is_wanted[operator]


class WitnessCourier:
    def __init__(self, service: Service, due: ScheduleAgenda) -> None:
        self._service, self._due = service, due
        self._lanes: dict[str, _Lane] = {}
        self._to_sweep = Rotation(service.store, _OPERATORS_PER_SWEEP)

    def dispatch(self) -> None:
        for operator in self._due.take():
            for name in self._due.lease(operator, LEASE_MS, _WORK_PER_LEASE):
                if name not in self._lanes:
                    self._lanes[name] = _Lane(partial(self._do, name))
                self._lanes[name].add(operator)

    def sweep(self) -> None:
        """Find the idle operators that are not anchored yet, or that a witness has not seen."""
        for operator in self._to_sweep.next_few():
            with suppress(Refusal, StoreError):
                self._service.store.unpin()
                begin_anchoring(self._service, operator)
                schedule_lagging(self._service, operator)

    def finish(self) -> None:
        """Have the last events cosigned now. Otherwise they would wait for the next start, and look backdated."""
        store, operators = self._service.store, list[str]()
        with suppress(StoreError):
            operators += (each for each in list_operators(store) if has_work(store, each))
        self._do_all(ANCHOR, operators)
        calls = [
            threading.Thread(target=self._do_all, args=[label, operators], daemon=True)
            for label in self._service.settings.witnesses
        ]
        for call in calls:
            call.start()
        deadline = time.monotonic() + FINISH_SECONDS
        for call in calls:
            call.join(deadline - time.monotonic())

    def _do_all(self, name: str, operators: list[str]) -> None:
        for operator in operators:
            self._do(name, operator)

    def _do(self, name: str, operator: str) -> None:
        # A frozen operator's work is due again once it is promoted or rebuilt.
        with retried_later(f"the anchors of {operator}"), suppress(Refusal):
            self._service.store.unpin()
            if name == ANCHOR:
                anchor(self._service, operator)
            elif trouble := cosign(self._service, operator, name):
                log.warning(
                    "witness %s does not cosign for %s: %s. Run `sabot doctor`", name, operator, trouble
                )
