"""RQ's queues and their worker. Jobs are JSON, never pickle."""

import logging
from collections.abc import Callable

from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from sabot.store.connection import StoreError
from sabot.store.topology import open_redis

WEBHOOKS = "sabot-webhooks"
AUDITS = "sabot-audits"


def _without_outage_traceback(record: logging.LogRecord) -> bool:
    """Redis going away is an ordinary event, and one line says it."""
    if record.exc_info and isinstance(record.exc_info[1], StoreError):
        record.exc_info = None
    return True


logging.getLogger("rq.worker").addFilter(_without_outage_traceback)


def open_queue(name: str, url: str) -> Queue:
    # A client each: a worker raises the timeouts of its own.
    return Queue(name, connection=open_redis(url), serializer=JSONSerializer)


def enqueue(queue: Queue, job: Callable[..., None], *args: object, timeout: int, ttl: int = 300) -> None:
    """Queue a job that may run for `timeout` seconds. RQ keeps no result, and keeps a failure for `ttl` seconds."""
    queue.enqueue(job, *args, job_timeout=timeout, result_ttl=0, failure_ttl=ttl)


class Worker(SimpleWorker):
    """Does not fork: a forked job is slower, outlives a killed parent, and crashes on macOS."""

    max_connection_wait_time = 1.0

    def __init__(self, queue: Queue) -> None:
        # A short lifetime makes it poll, and so notice a connection that died in silence.
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=20)

    def subscribe(self) -> None:
        """Sabot sends workers no commands, and RQ's listener for them can delay an exit by a minute."""
