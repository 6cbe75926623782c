"""Collects the metrics of the whole deployment. If one part cannot be read, the other parts are still reported."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from sabot.app.monitoring.operator_metrics import Counted, Vitals, external_checkpoint_age, operator_vitals
from sabot.store.backends.folder import ArchiveError
from sabot.store.connection import Store, StoreError
from sabot.store.health.vitals import ServerVitals, server_vitals
from sabot.store.node import Node
from sabot.store.registry import list_operators
from sabot.store.unlogged.incidents import Incidents

_ARCHIVE_WAIT_SECONDS = 1
_ARCHIVE_SILENT_SECONDS = 60

log = logging.getLogger("sabot.metrics")


class Survey(NamedTuple):
    # A value is None if that server or operator could not be read.
    servers: dict[str, ServerVitals | None]
    operators: dict[str, Vitals | None]
    replicas_wanted: int | None
    # The age of the external checkpoints, by operator. None if there is no archive, or it cannot be read.
    external_ages: dict[str, float] | None
    clock_steps: int | None = None


class Surveyor:
    def __init__(self, store: Store, witnesses: Collection[str] = ()) -> None:
        self._store, self._witnesses = store, witnesses
        self._lock = threading.Lock()
        self._operators: list[str] = []
        self._primaries = store.topology.seeds
        self._counted = defaultdict[str, dict[str, Counted]](dict)
        self._archive_reader: threading.Thread | None = None
        self._archive_heard_at = 0.0
        self._external_ages: dict[str, float] | None = {}

    def survey(self) -> Survey:
        with self._lock:
            by_node, wanted = defaultdict[Node, list[str]](list), None
            # If these calls fail, use the previous answers. The list of operators is on one server, and the other
            # servers may be healthy.
            with suppress(StoreError):
                self._primaries, wanted = self._store.topology.primaries(), self._store.replicas
                self._operators = list_operators(self._store)
            with suppress(StoreError):
                for operator in self._operators if wanted is not None else ():
                    by_node[self._store.topology.holder(operator)].append(operator)
            found = Survey({}, dict.fromkeys(self._operators), wanted, None)
            # Use new threads, which also avoids pinning the request's thread to a server.
            with ThreadPoolExecutor(max(len(self._primaries), 1)) as pool:
                list(pool.map(lambda node: self._visit(node, by_node[node], found), self._primaries))
            with suppress(StoreError):
                found = found._replace(clock_steps=Incidents(self._store, "clock_change").count())
            readable = [name for name, vitals in found.operators.items() if vitals]
            return found._replace(external_ages=self._ask_archive(readable) if self._store.archive else None)

    def _visit(self, node: Node, operators: list[str], found: Survey) -> None:
        found.servers[node.address] = None
        with suppress(StoreError):
            found.servers[node.address] = server_vitals(node)
            for operator in operators:
                try:
                    found.operators[operator] = operator_vitals(
                        self._store, operator, self._witnesses, self._counted[operator]
                    )
                except Exception as error:
                    unexpected = not isinstance(error, StoreError)
                    log.warning("the vitals of %s cannot be read: %s", operator, error, exc_info=unexpected)
                    # If the server is down, this raises and ends the loop. That avoids one timeout for each operator.
                    node.redis.ping()

    def _ask_archive(self, operators: list[str]) -> dict[str, float] | None:
        """Read the ages on another thread, because a bucket can be slow and a mount can hang.

        If that takes too long, return the previous answer. If the archive stays silent, return None.
        """
        if not (self._archive_reader and self._archive_reader.is_alive()):
            self._archive_reader = threading.Thread(target=self._read_archive, args=[operators], daemon=True)
            self._archive_heard_at = time.monotonic()
            self._archive_reader.start()
        self._archive_reader.join(_ARCHIVE_WAIT_SECONDS)
        is_silent = time.monotonic() - self._archive_heard_at >= _ARCHIVE_SILENT_SECONDS
        return None if is_silent else self._external_ages

    def _read_archive(self, operators: list[str]) -> None:
        ages = {}
        for operator in operators:
            try:
                ages[operator] = external_checkpoint_age(self._store, operator)
            except (ArchiveError, ValueError) as error:
                log.warning("the external checkpoints of %s cannot be read: %s", operator, error)
                self._external_ages = None
                return
            except StoreError:
                pass
            self._archive_heard_at = time.monotonic()
        self._external_ages = ages
