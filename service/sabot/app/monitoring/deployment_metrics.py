"""The vitals of the whole deployment, again and again. What cannot be read holds up nothing that can."""

import logging
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from sabot.app.monitoring.operator_metrics import Counted, Vitals, kept_checkpoint_age, operator_vitals
from sabot.store.backends.folder import ShelfError
from sabot.store.connection import Store, StoreError
from sabot.store.health.vitals import ServerVitals, server_vitals
from sabot.store.registry import list_operators
from sabot.store.topology import Node

_SHELF_WAIT_SECONDS = 1
_SHELF_SILENT_SECONDS = 60

log = logging.getLogger("sabot.metrics")


class Survey(NamedTuple):
    # None stands for one that could not be read.
    servers: dict[str, ServerVitals | None]
    operators: dict[str, Vitals | None]
    replicas_wanted: int | None
    # By operator. None if there is no shelf, or it fails.
    kept_ages: dict[str, float] | None


class Surveyor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._operators: list[str] = []
        self._primaries = store.topology.seeds
        self._counted = defaultdict[str, dict[str, Counted]](dict)
        self._shelf_reader: threading.Thread | None = None
        self._shelf_heard_at = 0.0
        self._kept_ages: dict[str, float] | None = {}

    def survey(self) -> Survey:
        with self._lock:
            by_node, wanted = defaultdict[Node, list[str]](list), None
            # Where these fail, the last answers stand: the list is on one server, and the others may be well.
            with suppress(StoreError):
                self._primaries, wanted = self._store.topology.primaries(), self._store.replicas
                self._operators = list_operators(self._store)
            with suppress(StoreError):
                for operator in self._operators if wanted is not None else ():
                    by_node[self._store.topology.holder(operator)].append(operator)
            found = Survey({}, dict.fromkeys(self._operators), wanted, None)
            # New threads, which also leave no request's thread pinned to a server.
            with ThreadPoolExecutor(max(len(self._primaries), 1)) as pool:
                list(pool.map(lambda node: self._visit(node, by_node[node], found), self._primaries))
            readable = [name for name, vitals in found.operators.items() if vitals]
            return found._replace(kept_ages=self._ask_shelf(readable) if self._store.shelf else None)

    def _visit(self, node: Node, operators: list[str], found: Survey) -> None:
        found.servers[node.address] = None
        with suppress(StoreError):
            found.servers[node.address] = server_vitals(node)
            for operator in operators:
                try:
                    found.operators[operator] = operator_vitals(
                        self._store, operator, self._counted[operator]
                    )
                except Exception as error:
                    unexpected = not isinstance(error, StoreError)
                    log.warning("the vitals of %s cannot be read: %s", operator, error, exc_info=unexpected)
                    # If it is the server that has gone, do not wait for it once for each operator.
                    node.redis.ping()

    def _ask_shelf(self, operators: list[str]) -> dict[str, float] | None:
        """A bucket can be slow and a mount can hang, so after a moment the last answer stands."""
        if not (self._shelf_reader and self._shelf_reader.is_alive()):
            self._shelf_reader = threading.Thread(target=self._read_shelf, args=[operators], daemon=True)
            self._shelf_heard_at = time.monotonic()
            self._shelf_reader.start()
        self._shelf_reader.join(_SHELF_WAIT_SECONDS)
        return self._kept_ages if time.monotonic() - self._shelf_heard_at < _SHELF_SILENT_SECONDS else None

    def _read_shelf(self, operators: list[str]) -> None:
        ages = {}
        for operator in operators:
            try:
                ages[operator] = kept_checkpoint_age(self._store, operator)
            except (ShelfError, ValueError) as error:
                log.warning("the kept checkpoints of %s cannot be read: %s", operator, error)
                self._kept_ages = None
                return
            except StoreError:
                pass
            self._shelf_heard_at = time.monotonic()
        self._kept_ages = ages
