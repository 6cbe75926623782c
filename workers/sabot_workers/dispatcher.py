"""Turns marks into jobs. Any number of dispatchers may run."""

from contextlib import suppress

from rq import Queue

from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.log.streams import table_stream
from sabot.store.deployment import list_operators
from sabot.store.marks import Marks, operators_due
from sabot.store.tables import list_table_ids
from sabot_workers.jobs import catch_up, hurry

# A stream that no job has caught up by then is queued again. Recovery rests on this, not on RQ's registries.
LEASE_MS = 2000
STREAMS_PER_JOB = 20
# With this many jobs waiting, more would only repeat them.
MAX_WAITING_JOBS = 8

_JOB_SECONDS = 300


class Dispatcher:
    def __init__(self, service: Service, queue: Queue) -> None:
        self._service = service
        self._queue = queue
        self._incarnation: str | None = None
        self._last_served = ""

    def dispatch(self) -> None:
        store = self._service.store
        if (incarnation := store.incarnation()) != self._incarnation:
            # After a restart every table owes the retirement of its shoes, and no append has said so.
            for operator in list_operators(store):
                # A frozen operator is marked when it thaws.
                with suppress(Refusal):
                    hurry(self._service, operator, list(map(table_stream, list_table_ids(store, operator))))
            self._incarnation = incarnation
        room = MAX_WAITING_JOBS - self._queue.count
        for operator in operators_due(store, "marks", self._last_served):
            if room > 0 and (streams := Marks(store, operator).lease(LEASE_MS, STREAMS_PER_JOB)):
                self._queue.enqueue(
                    catch_up,
                    operator,
                    streams,
                    job_timeout=_JOB_SECONDS,
                    result_ttl=0,
                    failure_ttl=_JOB_SECONDS,
                )
                room, self._last_served = room - 1, operator
