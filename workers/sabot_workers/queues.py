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
    """Drop the traceback of a Redis outage. An outage is a normal event, and one line is enough."""
    if record.exc_info and isinstance(record.exc_info[1], StoreError):
        record.exc_info = None
    return True


logging.getLogger("rq.worker").addFilter(_without_outage_traceback)


def open_queue(name: str, url: str) -> Queue:
    # Give each queue its own client, because an RQ worker increases the timeouts of its client.
    return Queue(name, connection=open_redis(url), serializer=JSONSerializer)


def enqueue(queue: Queue, job: Callable[..., None], *args: object, timeout: int, ttl: int = 300) -> None:
    """Queue a job that may run for `timeout` seconds. RQ keeps no result, and keeps a failure for `ttl` seconds."""
    queue.enqueue(job, *args, job_timeout=timeout, result_ttl=0, failure_ttl=ttl)


class Worker(SimpleWorker):
    """An RQ worker that does not fork. A forked job is slower, outlives a killed parent, and crashes on macOS."""

    max_connection_wait_time = 1.0

    def __init__(self, queue: Queue) -> None:
        # A short `worker_ttl` makes the worker poll often, so it notices a connection that died without an error.
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=20)

    def subscribe(self) -> None:
        """Skip RQ's command listener. Sabot sends no commands, and the listener can delay an exit by a minute."""
