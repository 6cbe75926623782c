"""Seats, and passing the shoe from seat to seat."""

from collections.abc import Callable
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


def _add_route(verb: str, command: Callable[..., Any], schema: type[f.Input], summary: str) -> None:
    def change(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
        decide = partial(command, **body)
        # An excluded or suspended player may still leave.
        player_id = None if command is seats.leave else body["player_id"]
        return show_table(
            change_seating(service, caller, table_id, decide, optional_idempotency(body), player_id)
        )

    change.__doc__, route = summary, f"POST /tables/<table>/{verb}"
    routes.add(route, "integrator", TableSchema, name=command.__name__, players=True, body=schema)(change)


_add_route("sit", seats.sit, SittingSchema, "Seat a player.")
_add_route("leave", seats.leave, PlayerSchema, "Free a player's seat. Their bets stay in play.")
_add_route("pass", seats.pass_shoe, PlayerSchema, "Pass the shoe from its holder to the next occupied seat.")
