"""A player's place: a seat and the shoe that passes from seat to seat, or a table of their own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.tables import TableSchema, show_table
from sabot.app.service import Caller, Service
from sabot.app.tables import seats as seating
from sabot.app.tables.own_tables import table_for
from sabot.app.tables.tables import read_table
from sabot.table import seats
from sabot.table.events import MAX_SEATS

routes = Routes("seats", "At a table opened with `seats` or `solo`. Each call returns the table.")


class PlayerSchema(f.Input):
    player_id = f.player_id(required=True)


class SittingSchema(PlayerSchema):
    seat = f.Whole(
        1, MAX_SEATS, load_default=None, metadata={"description": "The lowest free one by default."}
    )
    hold_seconds = f.Whole(
        10,
        3600,
        metadata={"description": "Free the seat once the player has had no view open for this long."},
    )


@routes.add("POST /tables/<table>/sit", "integrator", TableSchema, players=True, body=SittingSchema)
def sit(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Seat a player."""
    return show_table(
        seating.sit(
            service,
            caller,
            table_id,
            body["player_id"],
            body["seat"],
            body.get("hold_seconds"),
            optional_idempotency(body),
        )
    )


def _add_route(verb: str, command: Callable[..., Any], summary: str) -> None:
    def change(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
        decide = partial(command, **body)
        # An excluded or suspended player may still leave.
        player_id = None if command is seats.leave else body["player_id"]
        return show_table(
            seating.change_seating(service, caller, table_id, decide, optional_idempotency(body), player_id)
        )

    change.__doc__, route = summary, f"POST /tables/<table>/{verb}"
    routes.add(route, "integrator", TableSchema, name=command.__name__, players=True, body=PlayerSchema)(
        change
    )


_add_route("leave", seats.leave, "Free a player's seat. Their bets stay in play.")
_add_route("pass", seats.pass_shoe, "Pass the shoe from its holder to the next occupied seat.")


@routes.add("POST /tables/<table>/solo", "integrator", TableSchema, players=True, body=PlayerSchema)
def find_own_table(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Get a player's own table in a solo game, which is opened the first time. Any other table returns itself."""
    return show_table(
        read_table(service, caller, table_for(service, caller.operator, table_id, body["player_id"]))
    )
