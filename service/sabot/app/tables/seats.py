"""Sitting, leaving and passing the shoe."""

from collections.abc import Callable
from contextlib import suppress

from sabot.app.service import Caller, Service
from sabot.app.tables.commands import carry_out, load_for_reading
from sabot.app.tables.tables import TableView, read_table
from sabot.errors import Refusal
from sabot.event import Event
from sabot.house.idempotency import Idempotency
from sabot.store.derived.tables import list_table_ids
from sabot.store.unlogged.seat_holds import hold_seat
from sabot.table import seats
from sabot.table.commands import seating_of
from sabot.table.protection import Protection, is_barred
from sabot.table.seats import Seating


def change_seating(
    service: Service,
    caller: Caller,
    table_id: str,
    command: Callable[[Seating], list[Event]],
    idempotency: Idempotency | None,
    player_id: str | None = None,
) -> TableView:
    """With `player_id`, the change is refused if that player is excluded or suspended."""
    carry_out(
        service,
        caller.operator,
        table_id,
        idempotency,
        lambda seen, _: command(seating_of(seen.table)),
        player_id=player_id,
    )
    return read_table(service, caller, table_id)


def sit(
    service: Service,
    caller: Caller,
    table_id: str,
    player_id: str,
    seat: int | None,
    hold_seconds: int | None,
    idempotency: Idempotency | None,
) -> TableView:
    """Sitting again only changes the hold."""

    def decide(seating: Seating) -> list[Event]:
        events = seats.sit(seating, player_id, seat)
        # Before the seat is taken, or the lapsed hold of an earlier visit would free it at once.
        hold_seat(service.store, caller.operator, table_id, player_id, hold_seconds)
        return events

    return change_seating(service, caller, table_id, decide, idempotency, player_id)


def free_seats_if_barred(service: Service, caller: Caller, protection: Protection) -> None:
    """Call this after a player's protection has changed. A table that refuses now frees the seat when next used."""
    if is_barred(protection, service.store.now_ms(caller.operator)):
        for table_id in list_table_ids(service.store, caller.operator):
            with suppress(Refusal):
                load_for_reading(service, caller.operator, table_id)
