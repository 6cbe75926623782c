"""One worker process: an RQ worker, and beside it a thread for each thing that polls."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType

from rq import Queue
from rq.exceptions import StopRequested

from sabot.app.service import Service
from sabot.store.connection import StoreError
from sabot_workers.audits import AuditLauncher
from sabot_workers.clock import tick
from sabot_workers.couriers import WalletCourier, WebhookCourier
from sabot_workers.dispatcher import Dispatcher
from sabot_workers.keeper import ARCHIVE_SECONDS, KEEP_SECONDS, Keeper
from sabot_workers.queues import PLAY, Worker, open_queue

_POLL_SECONDS = 0.025
_RESTART_SECONDS = 0.5

log = logging.getLogger("sabot.worker")


class _Worker(Worker):
    def __init__(self, queue: Queue, stop: threading.Event) -> None:
        super().__init__(queue)
        self._stop = stop

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self._stop.set()
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


def _repeat(task: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    failing = False
    while not stop.wait(_RESTART_SECONDS if failing else seconds):
        try:
            task()
            failing = False
        except Exception as error:
            if not failing:
                log.warning(
                    "failing, and will keep trying: %s", error, exc_info=not isinstance(error, StoreError)
                )
            failing = True


def work(service: Service) -> None:
    """Until SIGINT or SIGTERM."""
    stop, url = threading.Event(), service.settings.queue_url
    dispatcher, keeper = Dispatcher(service, open_queue(PLAY, url)), Keeper(service)
    tasks: list[tuple[Callable[[], None], float]] = [
        (dispatcher.dispatch, _POLL_SECONDS),
        (dispatcher.admit_operators, 4 * _POLL_SECONDS),
        (partial(tick, service), _POLL_SECONDS),
        (WalletCourier(service).dispatch, 2 * _POLL_SECONDS),
        (WebhookCourier(service).dispatch, 4 * _POLL_SECONDS),
        (AuditLauncher(service).launch, 10 * _POLL_SECONDS),
    ]
    if service.store.shelf:
        tasks += [(keeper.keep_checkpoints, KEEP_SECONDS), (keeper.archive, ARCHIVE_SECONDS)]
    for task, seconds in tasks:
        threading.Thread(target=_repeat, args=[task, seconds, stop], daemon=True).start()
    while not stop.is_set():
        # RQ gives up when Redis goes away at the wrong moment.
        try:
            _Worker(open_queue(PLAY, url), stop).work(logging_level="WARNING")
        except (StoreError, StopRequested):
            stop.wait(_RESTART_SECONDS)
