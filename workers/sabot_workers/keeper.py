"""Writes to the archive: external checkpoints within seconds, and finished history less often."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sabot.app.history.archiving import archive_stream, streams_to_archive
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import archiving
from sabot.store.log.external_checkpoints import latest_checkpoints
from sabot.store.log.freeze import save_external
from sabot.store.registry import list_operators
from sabot_workers.failures import log

KEEP_SECONDS = 1
ARCHIVE_SECONDS = 5

_TURN_SECONDS = 5
_LEASE_MS = 30_000


@contextmanager
def _isolated(what: str) -> Iterator[None]:
    """Log an error and do not raise it, so that other work goes on. A refusal, as in a freeze, is not logged."""
    try:
        yield
    except Refusal:
        pass
    except Exception as error:
        log.warning("%s will be tried again: %s", what, error, exc_info=not isinstance(error, StoreError))


class Keeper:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._saved: dict[str, dict[str, str]] = {}

    def save_checkpoints(self) -> None:
        store = self._service.store
        for operator in list_operators(store):
            with _isolated(f"keeping the checkpoints of {operator}"):
                if (latest := latest_checkpoints(store, operator)) != self._saved.get(operator):
                    save_external(store, operator, latest)
                    self._saved[operator] = latest

    def archive(self) -> None:
        for operator in list_operators(self._service.store):
            with _isolated(f"archiving {operator}"):
                if streams := streams_to_archive(self._service, operator):
                    self._archive(operator, streams)

    def _archive(self, operator: str, streams: list[str]) -> None:
        with archiving(self._service.store, operator, _LEASE_MS) as is_mine:
            for stream in streams if is_mine else ():
                with _isolated(f"archiving {operator}/{stream}"):
                    archive_stream(self._service, operator, stream, time.monotonic() + _TURN_SECONDS)
