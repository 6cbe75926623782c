"""Fills a worker's agendas: from each primary's notices, and from scans that make up for lost notices."""

import threading
import time
from contextlib import suppress

from sabot.errors import Refusal
from sabot.store.connection import Store, StoreError
from sabot.store.derived.due_work import SCHEDULES, scan, schedule_of
from sabot.store.derived.usage import delete_outdated
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import admit
from sabot.store.node import Node
from sabot.store.notices import NoticesRefused, subscribe
from sabot.store.recovery.rescheduling import reschedule
from sabot.store.registry import list_with_free_play
from sabot_workers.agenda import RETRY_MS, Agenda, ScheduleAgenda
from sabot_workers.failures import log
from sabot_workers.rotation import Rotation

WATCH_SECONDS = 0.1
SWEEP_SECONDS = 5

_SCANNED_PER_SWEEP = 1000
_RESCHEDULED_PER_SWEEP = 50
# How long to poll before asking a server that refused notices again.
_REFUSED_SECONDS = 60


class Lookout:
    def __init__(self, store: Store) -> None:
        self.agendas = {schedule: ScheduleAgenda(store, schedule) for schedule in SCHEDULES}
        self._store = store
        self._unadmitted = Agenda()
        self._listeners: dict[Node, threading.Thread] = {}
        # The primaries whose notices may have been missed, and those that refuse to send any.
        self._unscanned: set[Node] = set()
        self._polled: set[Node] = set()
        self._to_scan = Rotation(store, _SCANNED_PER_SWEEP, list_with_free_play)
        self._to_reschedule = Rotation(store, _RESCHEDULED_PER_SWEEP, list_with_free_play)

    def watch(self) -> None:
        """Keep a subscription to each primary, and scan all operators of a primary whose subscription is new."""
        primaries = self._store.topology.primaries()
        for node in primaries:
            if node not in self._listeners or not self._listeners[node].is_alive():
                self._listeners[node] = threading.Thread(target=self._listen, args=[node], daemon=True)
                self._listeners[node].start()
        for node in set(self._listeners) - set(primaries):
            # Forget it, so that it gets a new subscription and a scan if it becomes a primary again.
            del self._listeners[node]
        if nodes := (self._unscanned | self._polled).intersection(primaries):
            operators = list_with_free_play(self._store)
            for node in nodes:
                self._unscanned.discard(node)
                self._scan(node, operators)

    def sweep(self) -> None:
        """Check the next few operators for lost notices, lost marks and outdated totals."""
        operators = self._to_scan.next_few()
        for node in self._store.topology.primaries():
            self._scan(node, operators)
        for operator in self._to_reschedule.next_few():
            with suppress(Refusal, StoreError):
                reschedule(self._store, operator)
                delete_outdated(self._store, operator)

    def admit_operators(self) -> None:
        """Admit operators again after their server has restarted or changed.

        Until then none of an operator's streams is marked, and there may be no request that would admit it.
        """
        failure = None
        for operator in self._unadmitted.take():
            try:
                admit(self._store, operator)
            except Refusal:
                # A notice follows the promotion or the rebuild.
                pass
            except Exception as error:
                self._unadmitted.note(operator, RETRY_MS)
                failure = error
        if failure:
            raise failure

    def _scan(self, node: Node, operators: list[str]) -> None:
        try:
            for key, wait_ms in scan(self._store, node, operators):
                schedule = schedule_of(key)
                (self.agendas[schedule] if schedule else self._unadmitted).note(
                    Keys.operator_of(key), wait_ms
                )
        except StoreError:
            self._unscanned.add(node)

    def _listen(self, node: Node) -> None:
        is_scanned = False
        try:
            for notice in subscribe(node):
                if self._listeners.get(node) is not threading.current_thread():
                    return
                if not is_scanned:
                    self._unscanned.add(node)
                    self._polled.discard(node)
                    is_scanned = True
                if notice:
                    self._note(*notice)
        except NoticesRefused as refusal:
            if node not in self._polled:
                log.warning("polling for work, because %s refuses pub/sub: %s", node.address, refusal)
            self._polled.add(node)
            time.sleep(_REFUSED_SECONDS)
        except StoreError:
            # Scan meanwhile, in case the server works and only the subscription fails.
            self._unscanned.add(node)

    def _note(self, key: str, wait_ms: int) -> None:
        operator = Keys.operator_of(key)
        if schedule := schedule_of(key):
            self.agendas[schedule].note(operator, wait_ms)
        elif key == Keys(operator).house:
            for agenda in (self._unadmitted, *self.agendas.values()):
                agenda.note(operator)
