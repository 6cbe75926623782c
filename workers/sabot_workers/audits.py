"""Audits run on a queue and in a process of their own, at low priority, so that none delays a settlement."""

import os
import sys

from sabot.app.diagnostics import log_as_json
from sabot.app.history.audits import run_audit
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.stack.children import Child
from sabot.store.keyspace import AUDIT_QUEUE
from sabot.store.unlogged.audits import LEASE_MS
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.queues import Worker, enqueue, open_queue


def audit_job(operator: str, audit_id: str) -> None:
    run_audit(Service(Settings.from_environment()), operator, audit_id)


class AuditLauncher:
    """Queues one due audit at a time, and starts a process that runs until that queue is empty."""

    def __init__(self, service: Service, audits: ScheduleAgenda) -> None:
        self._audits = audits
        self._queue = open_queue(AUDIT_QUEUE, service.settings)
        self._child = Child("the audit worker", [sys.executable, "-P", "-m", "sabot_workers.audits"])
        # The operators that are due, in order of arrival.
        self._waiting: dict[str, float] = {}

    def launch(self) -> None:
        if not self._child.has_exited:
            return
        self._child.reap()
        self._waiting |= self._audits.take(0)
        for operator in list(self._waiting):
            del self._waiting[operator]
            for audit_id in self._audits.lease(operator, LEASE_MS, 1):
                enqueue(self._queue, audit_job, operator, audit_id, timeout=-1, ttl=3600)
                self._child.start()
                return


if __name__ == "__main__":
    os.nice(10)
    settings = Settings.from_environment()
    log_as_json("audit-worker", settings.log_level)
    queue = open_queue(AUDIT_QUEUE, settings)
    Worker(queue).work(burst=True, logging_level="WARNING")
