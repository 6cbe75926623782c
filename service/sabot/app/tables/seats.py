"""Sitting, leaving and passing the shoe."""

from collections.abc import Callable

from sabot.app.service import Caller, Service
from sabot.app.tables.commands import carry_out
from sabot.app.tables.tables import TableView, read_table
from sabot.event import Event
from sabot.house.idempotency import Idempotency
from sabot.table.commands import seating_of
from sabot.table.seats import Seating


def change_seating(
    service: Service,
    caller: Caller,
    table_id: str,
    command: Callable[[Seating], list[Event]],
    idempotency: Idempotency | None,
) -> TableView:
    carry_out(
        service, caller.operator, table_id, idempotency, lambda seen, _: command(seating_of(seen.table))
    )
    return read_table(service, caller, table_id)
