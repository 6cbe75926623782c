"""Delivers webhooks. Each delivery has a thread, and each operator has a quota of those threads."""

import threading
from collections import Counter
from contextlib import suppress

from sabot.app.history.webhooks import deliver
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.unlogged.webhooks import LEASE_MS
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.failures import retried_later

MAX_DELIVERIES = 256
DELIVERIES_PER_OPERATOR = 4
# The last free threads go only to operators that have none, so that a few slow operators cannot take them all.
RESERVED_DELIVERIES = 192

_NO_ROOM_MS = 100


class WebhookCourier:
    def __init__(self, service: Service, deliveries: ScheduleAgenda) -> None:
        self._service, self._deliveries = service, deliveries
        self._lock = threading.Lock()
        self._open = Counter[str]()

    def dispatch(self) -> None:
        for operator in self._deliveries.take():
            if not (room := self._room(operator)):
                self._deliveries.note(operator, _NO_ROOM_MS)
                continue
            for name in self._deliveries.lease(operator, LEASE_MS, room):
                with self._lock:
                    self._open[operator] += 1
                # A daemon, so that a slow receiver does not delay an exit. The delivery is due again after its lease.
                threading.Thread(target=self._deliver, args=[operator, name], daemon=True).start()

    def _room(self, operator: str) -> int:
        with self._lock:
            free, mine = MAX_DELIVERIES - self._open.total(), self._open[operator]
        return min(DELIVERIES_PER_OPERATOR - mine, max(free - RESERVED_DELIVERIES, 1 - mine, 0), free)

    def _deliver(self, operator: str, name: str) -> None:
        try:
            # A frozen operator's delivery comes due again after its lease.
            with retried_later(f"a webhook of {operator}"), suppress(Refusal):
                deliver(self._service, operator, name)
        finally:
            with self._lock:
                self._open -= Counter([operator])
