"""Checks that the program's files are still those that are expected."""

import logging
import threading
import time
from contextlib import suppress
from typing import Literal

from sabot.app.monitoring.incidents import report
from sabot.app.program_digest import digest_of, program_listing
from sabot.app.service import Service
from sabot.store.connection import Store, StoreError
from sabot.store.unlogged.heartbeat import read_mismatch
from sabot.store.unlogged.incidents import Incident, Incidents

log = logging.getLogger("sabot.program")


class Program:
    """The program of this process. Create it when the process starts."""

    def __init__(self, service: Service, process: Literal["api", "worker"]) -> None:
        self._store, self._process = service.store, process
        self.started_with, self.started_at = _read_digest(), _now_ms()
        self._expected = service.settings.program_digest or self.started_with
        self._lock = threading.Lock()
        self._latest, self._checked_at = self._verdict(self.started_with), time.monotonic()
        self._reported: Incident | None = None

    def check(self, reuse_seconds: float = 0) -> Incident:
        """Read the files again, unless that was done in the last `reuse_seconds`."""
        with self._lock:
            if time.monotonic() - self._checked_at >= reuse_seconds:
                self._latest, self._checked_at = self._verdict(_read_digest()), time.monotonic()
            return self._latest

    def check_on_demand(self, reuse_seconds: float) -> Incident:
        """Like `check`, and record a new mismatch if Redis allows."""
        found = self.check(reuse_seconds)
        if matches(found):
            self._reported = None
        elif not (self._reported and self._reported.digest == found.digest):
            with suppress(StoreError):
                self.record(found)
                self._reported = found
        return found

    def record(self, found: Incident) -> None:
        if not matches(found):
            log.error("the program's digest is %s, and %s is expected", found.digest, found.expected)
        report(self._store, found)

    def _verdict(self, digest: str | None) -> Incident:
        return Incident(
            "program_check" if digest and digest == self._expected else "program_mismatch",
            _now_ms(),
            process=self._process,
            digest=digest,
            expected=self._expected,
        )


def matches(check: Incident) -> bool:
    return check.kind == "program_check"


def last_daily_check(store: Store) -> Incident | None:
    """The failed check of a worker that still differs, or else the latest that passed. None if it is unknown."""
    with suppress(StoreError):
        return read_mismatch(store) or next(iter(Incidents(store, "program_check").newest(1)), None)
    return None


def _read_digest() -> str | None:
    try:
        return digest_of(program_listing())
    except OSError as error:
        log.error("the program's files cannot be read: %s", error)
        return None


def _now_ms() -> int:
    """This host's time, because a check must work without Redis."""
    return time.time_ns() // 1_000_000
