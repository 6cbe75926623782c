"""Tables and their client seeds."""

from functools import partial
from typing import Any

from flask import g
from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.rounds import RoundSchema, show_round
from sabot.api.rule_schemas import LimitsSchema, RulesSchema
from sabot.api.versioned import once_per_version
from sabot.app.service import Caller, Service
from sabot.app.tables import tables
from sabot.ids import HASH
from sabot.table.limits import Limits
from sabot.table.public import public_limits
from sabot.table.solo import game_of

routes = Routes("tables", "Read a table's rules and commitments, and add client seeds.")


class LiveShoeSchema(Schema):
    shoe = fields.Integer(required=True)
    commitment = fields.String(required=True)
    salt = fields.String(required=True)
    coups = fields.Integer(required=True)
    cards_left = fields.Integer(required=True)
    ended_early = fields.Boolean(required=True, metadata={"description": "The round under way is its last."})


class NextShoeSchema(Schema):
    shoe = fields.Integer(required=True)
    commitment = fields.String(required=True)
    client_seeds = fields.Integer(required=True)
    rules = fields.Nested(RulesSchema, required=True)
    limits = fields.Nested(LimitsSchema, required=True)


class SeatSchema(Schema):
    seat = fields.Integer(required=True)
    player_id = f.nullable(fields.String)
    taken = fields.Boolean(required=True)
    holds_shoe = fields.Boolean(required=True)


class TableSchema(Schema):
    id = fields.String(required=True)
    name = fields.String(required=True, metadata={"description": "For players. By default it is the id."})
    solo = fields.Boolean(
        required=True, metadata={"description": "A solo game, or a player's own table in one."}
    )
    player_id = f.nullable(fields.String, "Whose own table this is.")
    currency = fields.String(required=True)
    status = f.one_of("active", "paused", "closed", required=True)
    sandbox = fields.Boolean(required=True)
    betting_seconds = f.nullable(fields.Integer)
    pause_seconds = f.nullable(fields.Integer)
    seats = fields.List(fields.Nested(SeatSchema), required=True, allow_none=True)
    rules = fields.Nested(RulesSchema, required=True)
    limits = fields.Nested(LimitsSchema, required=True)
    next_limits = fields.Nested(
        LimitsSchema,
        required=True,
        allow_none=True,
        metadata={"description": "From the next round, if they differ."},
    )
    round = fields.Nested(RoundSchema, required=True, allow_none=True)
    waiting_for = f.nullable(fields.String, "Why a closed round has no beacon yet.")
    live_shoe = fields.Nested(LiveShoeSchema, required=True, allow_none=True)
    next_shoe = fields.Nested(NextShoeSchema, required=True, allow_none=True)


class TablesQuery(f.Paged):
    after = f.table_id()


class TablesSchema(Schema):
    tables = fields.List(fields.Nested(TableSchema), required=True)
    next = f.nullable(fields.String)


class NewClientSeedSchema(f.Input):
    seed = f.Text(r"[\s\S]{1,1024}", "1 to 1024 characters", required=True)
    commitment = f.Text(HASH, "64 lower-case hex digits")


class ClientSeedSchema(Schema):
    shoe = fields.Integer(required=True)
    seed_hash = fields.String(required=True)
    receipt = fields.String(required=True)


def show_table(
    view: tables.TableView, viewer: str | None = None, for_staff: bool = False
) -> dict[str, object]:
    """For `viewer` and `for_staff`, see `show_round`."""

    def shown(limits: Limits) -> Limits:
        return limits if for_staff or (viewer is None and g.caller.session is None) else public_limits(limits)

    may_see = g.caller.may_see if viewer is None else viewer.__eq__
    table, live, waiting = view.table, view.table.live_shoe, view.table.next_shoe
    seating = table.seating
    return {
        "id": table.id,
        "name": table.name or (game_of(table.id) if table.player_id else table.id),
        "solo": table.is_solo_game or table.player_id is not None,
        "player_id": table.player_id,
        "currency": table.currency,
        "status": table.status,
        "sandbox": table.sandbox_seed is not None,
        "betting_seconds": table.betting_seconds,
        "pause_seconds": table.pause_seconds,
        "seats": seating
        and [
            {
                "seat": seat,
                "taken": seat in seating.players,
                "player_id": seating.players.get(seat) if may_see(seating.players.get(seat, "")) else None,
                "holds_shoe": seat == seating.holder,
            }
            for seat in range(1, seating.seats + 1)
        ],
        "rules": (live or table).rules,
        "limits": shown((live or table).limits),
        "next_limits": shown(live.next_limits) if live and live.next_limits != live.limits else None,
        "round": view.round and show_round(view.round, viewer, for_staff),
        "waiting_for": view.waiting_for,
        "live_shoe": live
        and {
            "shoe": live.committed.shoe,
            "commitment": live.committed.commitment,
            "salt": live.salt,
            "coups": live.coups,
            "cards_left": live.left,
            "ended_early": live.ending == "ended_early",
        },
        "next_shoe": waiting
        and {
            "shoe": waiting.committed.shoe,
            "commitment": waiting.committed.commitment,
            "client_seeds": waiting.client_seeds,
            "rules": table.rules,
            "limits": shown(table.limits),
        },
    }


@routes.add("GET /tables", "auditor", TablesSchema, players=True, query=TablesQuery)
def list_tables(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List the tables by id, without players' own tables."""
    views, following = tables.list_tables(service, caller, query.get("after"), query["limit"])
    return {"tables": list(map(show_table, views)), "next": following}


@routes.add("GET /tables/<table>", "auditor", TableSchema, players=True)
def read_table(service: Service, caller: Caller, table_id: str) -> object:
    """Read a table's rules, latest round and commitments."""
    read = partial(tables.read_table, service, caller, table_id)
    return once_per_version(service, caller, table_id, TableSchema, lambda: show_table(read()))


@routes.add(
    "POST /tables/<table>/client-seeds",
    "integrator",
    ClientSeedSchema,
    players=True,
    status=201,
    body=NewClientSeedSchema,
)
def add_client_seed(service: Service, caller: Caller, table_id: str, body: dict[str, Any]) -> object:
    """Add a client seed to the shuffle of the next shoe.

    Only the seed's hash is logged. If you send `commitment`, the call is refused unless that is still the next
    shoe's commitment.
    """
    return tables.add_client_seed(
        service, caller, table_id, body["seed"], body.get("commitment"), optional_idempotency(body)
    )
