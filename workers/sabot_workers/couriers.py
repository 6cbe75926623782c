"""Outbound calls to wallets and webhooks. They can be slow, so they run on threads that cannot delay play."""

import threading
from collections import defaultdict
from contextlib import suppress
from itertools import chain

from rq.timeouts import TimerDeathPenalty

from sabot.app.history.webhooks import deliver
from sabot.app.money.wallet_outbox import advance_transfer
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import lease, operators_due
from sabot_workers.failures import retried_later
from sabot_workers.jobs import worker_service
from sabot_workers.queues import WEBHOOKS, Worker, enqueue, open_queue

CALLS_PER_WALLET = 16
WEBHOOK_WORKERS = 4
# Longer than a call can take. When a lease ends, the process that had it is assumed to be dead.
TRANSFER_LEASE_MS = 7000
DELIVERY_LEASE_MS = 20_000


class WalletCourier:
    """Makes each wallet call on its own thread. Each operator has a quota, so a dead wallet delays no other."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._calls = defaultdict[str, list[threading.Thread]](list)

    def dispatch(self) -> None:
        for operator in operators_due(self._service.store, "debits_due"):
            calls = self._calls[operator] = [each for each in self._calls[operator] if each.is_alive()]
            room = CALLS_PER_WALLET - len(calls)
            for bet in lease(self._service.store, operator, "debits_due", TRANSFER_LEASE_MS, room):
                call = threading.Thread(target=self._advance, args=[operator, bet], daemon=True)
                call.start()
                calls.append(call)

    def _advance(self, operator: str, bet: str) -> None:
        with retried_later(f"the transfer for {operator}/{bet}"):
            advance_transfer(self._service, operator, bet)

    def finish(self) -> None:
        """Wait for the running calls, so that an answered call is not sent again. Stop dispatching first."""
        for call in chain.from_iterable(self._calls.values()):
            call.join()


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

    def __init__(self, service: Service) -> None:
        self._service = service
        self._queue = open_queue(WEBHOOKS, service.settings.queue_url)
        self._workers: list[threading.Thread] = []
        self._last_served = ""

    def dispatch(self) -> None:
        store, room = self._service.store, WEBHOOK_WORKERS - self._queue.count
        for operator in operators_due(store, "deliveries_due", self._last_served):
            for name in lease(store, operator, "deliveries_due", DELIVERY_LEASE_MS, 1) if room > 0 else ():
                enqueue(self._queue, delivery_job, operator, name, timeout=60)
                room, self._last_served = room - 1, operator
        self._workers = [each for each in self._workers if each.is_alive()]
        if room < WEBHOOK_WORKERS and len(self._workers) < WEBHOOK_WORKERS:
            self._workers.append(threading.Thread(target=self._work, daemon=True))
            self._workers[-1].start()

    def _work(self) -> None:
        with suppress(StoreError):
            queue = open_queue(WEBHOOKS, self._service.settings.queue_url)
            _ThreadWorker(queue).work(logging_level="WARNING")
