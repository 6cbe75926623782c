"""One worker process: the dispatcher and the table clock, as threads beside an RQ worker."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType

from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer

from sabot.app.service import Service
from sabot.store.connection import StoreError, open_redis
from sabot_workers.clock import tick
from sabot_workers.dispatcher import Dispatcher

QUEUE = "sabot"

_POLL_SECONDS = 0.025
_RESTART_SECONDS = 0.5

log = logging.getLogger("sabot.worker")


class _Worker(SimpleWorker):
    """Does not fork: a forked job is slower, outlives a killed parent, and crashes on macOS."""

    max_connection_wait_time = 1.0

    def __init__(self, queue: Queue, stop: threading.Event) -> None:
        # A short lifetime makes it poll, and so notice a connection that died in silence.
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=20)
        self._stop = stop

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self._stop.set()
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


def _queue(url: str) -> Queue:
    # A client each: the worker raises the timeouts of its own.
    return Queue(QUEUE, connection=open_redis(url), serializer=JSONSerializer)


def _repeat(task: Callable[[], None], stop: threading.Event) -> None:
    failing = False
    while not stop.wait(_RESTART_SECONDS if failing else _POLL_SECONDS):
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
    for task in (Dispatcher(service, _queue(url)).dispatch, partial(tick, service)):
        threading.Thread(target=_repeat, args=[task, stop], daemon=True).start()
    while not stop.is_set():
        # RQ gives up when Redis goes away at the wrong moment.
        try:
            _Worker(_queue(url), stop).work(logging_level="WARNING")
        except (StoreError, StopRequested):
            stop.wait(_RESTART_SECONDS)
