"""Delivers webhooks. They can be slow, so they have a queue and threads of their own."""

import threading
from contextlib import suppress

from rq.timeouts import TimerDeathPenalty

from sabot.app.history.webhooks import deliver
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.jobs import worker_service
from sabot_workers.queues import WEBHOOKS, Worker, enqueue, open_queue

WEBHOOK_WORKERS = 4
# Longer than a call can take. When a lease ends, the process that had it is assumed to be dead.
DELIVERY_LEASE_MS = 20_000


def delivery_job(operator: str, name: str) -> None:
    # A frozen operator's delivery comes due again after its lease.
    with suppress(Refusal):
        deliver(worker_service(), operator, name)


class _ThreadWorker(Worker):
    """An RQ worker that uses no signals, because only the main thread may handle them."""

    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        pass


class WebhookCourier:
    """Queues due deliveries, one operator after another, and starts the queue's workers when first needed."""

    def __init__(self, service: Service, deliveries: ScheduleAgenda) -> None:
        self._service, self._deliveries = service, deliveries
        self._queue = open_queue(WEBHOOKS, service.settings.queue_url)
        self._workers: list[threading.Thread] = []
        # The operators that are due, in order of arrival.
        self._waiting: dict[str, float] = {}

    def dispatch(self) -> None:
        self._waiting |= self._deliveries.take(0 if self._waiting else 1)
        if not self._waiting:
            return
        room = WEBHOOK_WORKERS - self._queue.count
        while room > 0 and self._waiting:
            del self._waiting[operator := next(iter(self._waiting))]
            for name in self._deliveries.lease(operator, DELIVERY_LEASE_MS, 1):
                enqueue(self._queue, delivery_job, operator, name, timeout=60)
                room -= 1
        self._workers = [each for each in self._workers if each.is_alive()]
        if room < WEBHOOK_WORKERS and len(self._workers) < WEBHOOK_WORKERS:
            self._workers.append(threading.Thread(target=self._work, daemon=True))
            self._workers[-1].start()

    def _work(self) -> None:
        with suppress(StoreError):
            queue = open_queue(WEBHOOKS, self._service.settings.queue_url)
            _ThreadWorker(queue).work(logging_level="WARNING")
