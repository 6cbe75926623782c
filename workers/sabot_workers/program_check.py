"""Checks the program's files when the worker starts, and then daily."""

import time
from collections.abc import Callable

from sabot.app.monitoring.program import Program, matches
from sabot.app.service import Service
from sabot.store.unlogged.heartbeat import hold_mismatch
from sabot.store.unlogged.incidents import Incident

# Under 24 hours, so that no day passes without a check.
DAILY_SECONDS = 23 * 3600
# While Redis fails or the files differ. So the alert ends soon after they are mended, or this worker is stopped.
AGAIN_SECONDS = 60


class ProgramCheck:
    def __init__(self, service: Service, clock: Callable[[], float] = time.monotonic) -> None:
        self._store, self._clock, self._program = service.store, clock, Program(service, "worker")
        self._recorded: Incident | None = None
        self._due_at = self._daily_at = 0.0

    def run_if_due(self) -> None:
        if (now := self._clock()) < self._due_at:
            return
        self._due_at, found = now + AGAIN_SECONDS, self._program.check()
        if now >= self._daily_at or not (self._recorded and self._recorded.digest == found.digest):
            self._program.record(found)
            self._recorded, self._daily_at = found, now + DAILY_SECONDS
        if matches(found):
            self._due_at = self._daily_at
        else:
            hold_mismatch(self._store, found, 3 * AGAIN_SECONDS)
