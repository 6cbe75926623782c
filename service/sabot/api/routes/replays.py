"""A table's history for people to read: its shoes, and a round step by step."""

from typing import Any

from marshmallow import Schema, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.routes import rounds
from sabot.api.routes.bets import BetSchema, show_bet
from sabot.api.routes.rounds import HandSchema, RoundSchema, show_round
from sabot.app.history import replays
from sabot.app.history.replays import WorkedBet
from sabot.app.service import Caller, Service

# These routes have the tag of the rounds in the OpenAPI document.
routes = rounds.routes


class NewestFirstQuery(f.Input):
    limit = f.WholeInUrl(1, 100, load_default=25)
    before = f.WholeInUrl(
        1,
        ids.MAX_INTEGER,
        load_default=ids.MAX_INTEGER,
        metadata={"description": "The `next` of the page before."},
    )


class ReplayQuery(f.Input):
    bet = f.Text(ids.BET_ID, "the id of a bet to follow through the round")


class ShoeSchema(Schema):
    shoe = fields.Integer(required=True)
    status = f.one_of("waiting", "live", "retired", required=True)
    commitment = fields.String(required=True)
    committed_at = fields.Integer(required=True)
    committed_seq = fields.Integer(required=True)
    salt = f.nullable(fields.String)
    first_round = f.nullable(fields.Integer)
    last_round = f.nullable(fields.Integer)
    retired_seq = f.nullable(fields.Integer)
    retire_reason = f.nullable(fields.String)
    seed = f.nullable(fields.String, "Null until the log reveals it.")


class ShoesSchema(Schema):
    shoes = fields.List(fields.Nested(ShoeSchema), required=True)
    next = f.nullable(fields.Integer)


class WorkingSchema(Schema):
    arithmetic = f.nullable(fields.String)
    due = f.nullable(fields.Integer, "What the rules give, stake included.")


class WorkedBetSchema(BetSchema):
    workings = fields.Dict(
        values=fields.Nested(WorkingSchema),
        required=True,
        metadata={"description": "By spot. Their members are null until the round ends, and if cancelled."},
    )


class WorkedBetsSchema(Schema):
    bets = fields.List(fields.Nested(WorkedBetSchema), required=True)
    next = f.nullable(fields.Integer)


def show_worked_bet(bet: WorkedBet) -> dict[str, object]:
    return show_bet(bet.view) | {"workings": bet.workings}


class StepSchema(Schema):
    seq = fields.Integer(required=True)
    at = fields.Integer(required=True)
    type = fields.String(required=True)
    line = fields.String(required=True, metadata={"description": "The event as it is stored."})
    says = f.nullable(fields.String, "Null for some types.")
    reasons = fields.List(
        fields.String(), required=True, metadata={"description": "The drawing rules that applied."}
    )
    player = fields.Nested(HandSchema, required=True)
    banker = fields.Nested(HandSchema, required=True)


class ReplaySchema(Schema):
    round = fields.Nested(RoundSchema, required=True)
    steps = fields.List(fields.Nested(StepSchema), required=True)
    bet = fields.Nested(WorkedBetSchema, required=True, allow_none=True)


@routes.add("GET /tables/<table>/shoes", "auditor", ShoesSchema, query=NewestFirstQuery)
def list_shoes(service: Service, caller: Caller, table_id: str, query: dict[str, Any]) -> object:
    """List a table's shoes, newest first."""
    shoes, following = replays.list_shoes(service, caller, table_id, query["before"], query["limit"])
    return {"shoes": shoes, "next": following}


@routes.add("GET /tables/<table>/rounds/<round>/replay", "auditor", ReplaySchema, query=ReplayQuery)
def replay_round(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any]
) -> object:
    """Replay a round event by event, with the rule behind each draw.

    The steps include no bets, except the one that you name in `bet`. The replay is the server's own account, and is
    not a proof.
    """
    record, steps, bet = replays.replay_round(service, caller, table_id, number, query.get("bet"))
    return {"round": show_round(record), "steps": steps, "bet": bet and show_worked_bet(bet)}


@routes.add(
    "GET /tables/<table>/rounds/<round>/replay/bets", "auditor", WorkedBetsSchema, query=NewestFirstQuery
)
def replay_bets(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any]
) -> object:
    """List a round's bets, newest first, with the arithmetic of each wager.

    A page may be short or empty and still have a `next`.
    """
    bets, following = replays.replay_bets(service, caller, table_id, number, query["before"], query["limit"])
    return {"bets": list(map(show_worked_bet, bets)), "next": following}
