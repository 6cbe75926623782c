"""Writes to the archive: external checkpoints, and finished history.

It looks at the operators whose jobs this process has run. A slow sweep finds what a dead worker left undone.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sabot.app.history.archiving import archive_stream, streams_to_archive
from sabot.app.history.keeping import CheckpointKeeper
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import archiving
from sabot_workers.failures import log
from sabot_workers.rotation import Rotation

KEEP_SECONDS = 1
ARCHIVE_SECONDS = 5

_TURN_SECONDS = 5
_LEASE_MS = 30_000
_OPERATORS_PER_SWEEP = 10

# The operators that have had a job in this process since the keeper last looked.
touched: set[str] = set()


def drain(operators: set[str]) -> list[str]:
    """Empty a set to which another thread may be adding."""
    return [operators.pop() for _ in range(len(operators))]


@contextmanager
def isolated(what: str, operator: str, retries: set[str]) -> Iterator[None]:
    """Log an error and add the operator to `retries`. A refusal, as in a freeze, is neither logged nor retried."""
    try:
        yield
    except Refusal:
        pass
    except Exception as error:
        retries.add(operator)
        log.warning("%s will be tried again: %s", what, error, exc_info=not isinstance(error, StoreError))


class Keeper:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._checkpoints = CheckpointKeeper(service.store, service.settings.checkpoint_pause_seconds)
        self._unarchived: set[str] = set()
        self._to_save = Rotation(service.store, _OPERATORS_PER_SWEEP)
        self._to_archive = Rotation(service.store, _OPERATORS_PER_SWEEP)

    def save_checkpoints(self, at_once: bool = False) -> None:
        self._unarchived.update(operators := drain(touched))
        self._keep([*operators, *self._checkpoints.waiting()], at_once)
        # On a Cluster, the list of operators may be unreachable while other servers work.
        with suppress(StoreError):
            self._keep([each for each in self._to_save.next_few() if each not in operators], at_once)

    def _keep(self, operators: list[str], at_once: bool) -> None:
        for operator in dict.fromkeys(operators):
            with isolated(f"keeping the checkpoints of {operator}", operator, touched):
                self._checkpoints.keep(operator, at_once)

    def archive(self) -> None:
        for operator in dict.fromkeys(self._to_archive.next_few() + drain(self._unarchived)):
            with isolated(f"archiving {operator}", operator, self._unarchived):
                if streams := streams_to_archive(self._service, operator):
                    self._archive(operator, streams)

    def _archive(self, operator: str, streams: list[str]) -> None:
        with archiving(self._service.store, operator, _LEASE_MS) as is_mine:
            if not is_mine:
                self._unarchived.add(operator)
                return
            for stream in streams:
                with isolated(f"archiving {operator}/{stream}", operator, self._unarchived):
                    if archive_stream(self._service, operator, stream, time.monotonic() + _TURN_SECONDS):
                        # The turn may have ended before the work did.
                        self._unarchived.add(operator)
