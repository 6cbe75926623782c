"""Seats and the shoe that passes round them."""

from functools import partial
from typing import Any

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.tables import TableSchema, show_table
from sabot.app.service import Caller, Service
from sabot.app.tables.seats import change_seating
from sabot.table import seats
from sabot.table.events import MAX_SEATS

routes = Routes("seats", "At a table opened with `seats`. Each call returns the table.")


class PlayerSchema(f.Input):
    player_id = f.player_id(required=True)


class SittingSchema(PlayerSchema):
    seat = f.Whole(
        1, MAX_SEATS, load_default=None, metadata={"description": "The lowest free one by default."}
    )


@routes.add("POST /tables/<table>/sit", "integrator", TableSchema, players=True, body=SittingSchema)
def sit(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Seat a player."""
    return show_table(
        change_seating(service, caller, table_id, partial(seats.sit, **body), optional_idempotency(body))
    )


@routes.add("POST /tables/<table>/leave", "integrator", TableSchema, players=True, body=PlayerSchema)
def leave(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Free a player's seat. Their bets stand."""
    return show_table(
        change_seating(service, caller, table_id, partial(seats.leave, **body), optional_idempotency(body))
    )


@routes.add("POST /tables/<table>/pass", "integrator", TableSchema, players=True, body=PlayerSchema)
def pass_shoe(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Pass the shoe from its holder to the next seat that is taken."""
    return show_table(
        change_seating(
            service, caller, table_id, partial(seats.pass_shoe, **body), optional_idempotency(body)
        )
    )
