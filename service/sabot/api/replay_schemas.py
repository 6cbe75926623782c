"""The shapes of a table's shoes and of a round's replay, apart from the round itself."""

from marshmallow import Schema, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.routes.bets import BetSchema, show_bet
from sabot.app.replays import WorkedBet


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
    salt = fields.String(required=True, allow_none=True)
    first_round = fields.Integer(required=True, allow_none=True)
    last_round = fields.Integer(required=True, allow_none=True)
    retired_seq = fields.Integer(required=True, allow_none=True)
    retire_reason = fields.String(required=True, allow_none=True)
    seed = fields.String(required=True, allow_none=True, metadata={"description": "Once the log reveals it."})


class ShoesSchema(Schema):
    shoes = fields.List(fields.Nested(ShoeSchema), required=True)
    next = fields.Integer(required=True, allow_none=True)


class WorkingSchema(Schema):
    arithmetic = fields.String(required=True, allow_none=True)
    due = fields.Integer(
        required=True, allow_none=True, metadata={"description": "What the rules give, stake included."}
    )


class WorkedBetSchema(BetSchema):
    workings = fields.Dict(
        values=fields.Nested(WorkingSchema),
        required=True,
        metadata={"description": "By spot. Their members are null until the round ends, and if cancelled."},
    )


class WorkedBetsSchema(Schema):
    bets = fields.List(fields.Nested(WorkedBetSchema), required=True)
    next = fields.Integer(required=True, allow_none=True)


def show_worked_bet(bet: WorkedBet) -> dict[str, object]:
    return show_bet(bet.view) | {"workings": bet.workings}
