"""The table clock. It bypasses the job queue, so a backlog of jobs delays no deal. Any number of clocks may run."""

import threading

from sabot.app.service import Service
from sabot.app.tables.beacons import deal_with_beacon, is_beacon_due
from sabot.app.tables.clock import advance_table
from sabot.store.derived.tables import Snapshot
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.failures import log, retried_later

# If this clock dies after it has leased an alarm, another clock takes the alarm after this time.
LEASE_MS = 1000
TABLES_PER_TURN = 20

_fetching: set[tuple[str, str]] = set()


def tick(service: Service, alarms: ScheduleAgenda) -> None:
    for operator in alarms.take():
        for table_id in alarms.lease(operator, LEASE_MS, TABLES_PER_TURN):
            with retried_later(f"the clock of {operator}/table/{table_id}"):
                seen = advance_table(service, operator, table_id)
                # On a thread, so that a slow relay delays no other table.
                if is_beacon_due(seen) and (operator, table_id) not in _fetching:
                    _fetching.add((operator, table_id))
                    threading.Thread(target=_fetch_and_deal, args=[service, seen], daemon=True).start()


def _fetch_and_deal(service: Service, seen: Snapshot) -> None:
    with retried_later(f"the clock of {seen.operator}/table/{seen.table.id}"):
        if reason := deal_with_beacon(service, seen):
            log.warning("%s/table/%s: %s", seen.operator, seen.table.id, reason)
    _fetching.discard((seen.operator, seen.table.id))
