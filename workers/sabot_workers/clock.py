"""The table clock. It goes round the queue, so no backlog of jobs delays a deal. Any number may run."""

import logging

from sabot.app.service import Service
from sabot.app.timing import advance_table
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.marks import Marks, operators_due

# If this clock dies with an alarm in hand, another takes it up after this long.
LEASE_MS = 1000
TABLES_PER_TURN = 20

log = logging.getLogger("sabot.worker")


def tick(service: Service) -> None:
    for operator in operators_due(service.store, "alarms"):
        for table_id in Marks(service.store, operator).lease_alarms(LEASE_MS, TABLES_PER_TURN):
            try:
                advance_table(service, operator, table_id)
            except (StoreError, Refusal) as error:
                log.warning("the clock will try %s/table/%s again: %s", operator, table_id, error)
            except Exception:
                log.exception("the clock failed at %s/table/%s and will try again", operator, table_id)
