"""Queues jobs for the streams that are marked as having work. Any number of dispatchers may run.

The queue is kept short, and each operator has at most one urgent job in it, so no operator waits behind another's
backlog. Work that nobody waits for, such as checkpoints, shares one job among many operators.
"""

import time
from itertools import islice

from rq import Queue

from sabot.store.derived.due_work import is_urgent
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.jobs import catch_up
from sabot_workers.queues import enqueue, owner_tag, waiting_owners

# A stream that still has work after this time is queued again. Recovery relies on this, not on RQ's registries.
LEASE_MS = 2000
STREAMS_PER_JOB = 20
OPERATORS_PER_JOB = 20
MAX_WAITING_JOBS = 8
# An operator that has had a job within `BUSY_SECONDS` gets another only while the queue is shorter than this.
MAX_WAITING_FOR_BUSY = 3
BUSY_SECONDS = 1

_SHARED = ""
_FULL_QUEUE_SECONDS = 0.01
_JOB_SECONDS = 300


class Dispatcher:
    def __init__(self, marks: ScheduleAgenda, queue: Queue) -> None:
        self._marks, self._queue = marks, queue
        # The operators that are due and wait for room in the queue, in order of arrival.
        self._urgent: dict[str, None] = {}
        self._unhurried: dict[str, None] = {}
        self._served_at: dict[str, float] = {}

    def dispatch(self) -> None:
        seconds = _FULL_QUEUE_SECONDS if self._urgent or self._unhurried else 1
        for operator, overdue in self._marks.take(seconds).items():
            (self._urgent if is_urgent(overdue) else self._unhurried)[operator] = None
        if not (self._urgent or self._unhurried):
            return
        waiting, now = waiting_owners(self._queue), time.monotonic()
        for operator in sorted(self._urgent, key=lambda each: self._served_at.get(each, 0)):
            is_busy = now - self._served_at.get(operator, 0) < BUSY_SECONDS
            if len(waiting) >= (MAX_WAITING_FOR_BUSY if is_busy else MAX_WAITING_JOBS):
                break
            if owner_tag(operator) not in waiting and self._queue_job(operator, [operator]):
                waiting.append(owner_tag(operator))
                self._served_at[operator] = now
        if owner_tag(_SHARED) not in waiting:
            others = (each for each in self._unhurried if each not in self._urgent)
            self._queue_job(_SHARED, list(islice(others, OPERATORS_PER_JOB)))

    def _queue_job(self, owner: str, operators: list[str]) -> bool:
        work = {}
        for operator in operators:
            self._urgent.pop(operator, None)
            self._unhurried.pop(operator, None)
            if streams := self._marks.lease(operator, LEASE_MS, STREAMS_PER_JOB):
                work[operator] = streams
        if work:
            enqueue(self._queue, catch_up, work, timeout=_JOB_SECONDS, owner=owner)
        return bool(work)
