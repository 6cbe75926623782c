"""RQ's queues and their worker. Jobs are JSON, never pickle."""

import logging
import secrets
from collections.abc import Callable

from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from sabot.app.service import open_queue_server
from sabot.app.settings import Settings
from sabot.store.connection import StoreError
from sabot.store.node import TIMEOUT_SECONDS


def _without_outage_traceback(record: logging.LogRecord) -> bool:
    """Drop the traceback of a Redis outage. An outage is a normal event, and one line is enough."""
    if record.exc_info and isinstance(record.exc_info[1], StoreError):
        record.exc_info = None
    return True


logging.getLogger("rq.worker").addFilter(_without_outage_traceback)


def open_queue(name: str, settings: Settings) -> Queue:
    # Give each queue its own client, because an RQ worker increases the timeouts of its client.
    return Queue(name, connection=open_queue_server(settings).redis, serializer=JSONSerializer)


def enqueue(
    queue: Queue, job: Callable[..., None], *args: object, timeout: int, ttl: int = 300, owner: str = ""
) -> None:
    """Queue a job that may run for `timeout` seconds. RQ keeps no result, and keeps a failure for `ttl` seconds."""
    job_id = f"{owner_tag(owner)}-{secrets.token_hex(16)}"
    queue.enqueue(job, *args, job_id=job_id, job_timeout=timeout, result_ttl=0, failure_ttl=ttl)


def owner_tag(owner: str) -> str:
    """The start of the id of an owner's jobs. It is in hex, because RQ allows only some characters in an id."""
    return "for" + owner.encode().hex()


def waiting_owners(queue: Queue) -> list[str]:
    """Return the owner's tag of each waiting job, in one round trip."""
    return [job_id.partition("-")[0] for job_id in queue.get_job_ids()]


class Worker(SimpleWorker):
    """An RQ worker that does not fork. A forked job is slower, outlives a killed parent, and crashes on macOS."""

    max_connection_wait_time = 1.0
    # A server behind a broken link gives no error, and nothing is paid until the wait for a job times out. RQ's own
    # timeout is at least 11 seconds.
    dequeue_timeout = 2
    connection_timeout = dequeue_timeout + TIMEOUT_SECONDS

    def __init__(self, queue: Queue) -> None:
        # With a short `worker_ttl`, a dead worker soon leaves RQ's list.
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=20)

    def subscribe(self) -> None:
        """Skip RQ's command listener. Sabot sends no commands, and the listener can delay an exit by a minute."""
