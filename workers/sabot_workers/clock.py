"""The table clock. It goes round the queue, so no backlog of jobs delays a deal. Any number may run."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sabot.app.service import Service
from sabot.app.tables.beacons import deal_with_beacon, is_beacon_due
from sabot.app.tables.clock import advance_table
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.derived.due_work import lease, operators_due
from sabot.store.derived.tables import Snapshot

# If this clock dies with an alarm in hand, another takes it up after this long.
LEASE_MS = 1000
TABLES_PER_TURN = 20

log = logging.getLogger("sabot.worker")
_fetching: set[tuple[str, str]] = set()


@contextmanager
def _tried_again(operator: str, table_id: str) -> Iterator[None]:
    """The table's alarm stays, and comes due after its lease."""
    try:
        yield
    except (StoreError, Refusal) as error:
        log.warning("the clock will try %s/table/%s again: %s", operator, table_id, error)
    except Exception:
        log.exception("the clock failed at %s/table/%s and will try again", operator, table_id)


def tick(service: Service) -> None:
    for operator in operators_due(service.store, "alarms"):
        for table_id in lease(service.store, operator, "alarms", LEASE_MS, TABLES_PER_TURN):
            with _tried_again(operator, table_id):
                seen = advance_table(service, operator, table_id)
                # On a thread, so that a slow relay delays no other table.
                if is_beacon_due(seen) and (operator, table_id) not in _fetching:
                    _fetching.add((operator, table_id))
                    threading.Thread(target=_fetch_and_deal, args=[service, seen], daemon=True).start()


def _fetch_and_deal(service: Service, seen: Snapshot) -> None:
    with _tried_again(seen.operator, seen.table.id):
        if reason := deal_with_beacon(service, seen):
            log.warning("%s/table/%s: %s", seen.operator, seen.table.id, reason)
    _fetching.discard((seen.operator, seen.table.id))
