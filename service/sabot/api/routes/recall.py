"""A player's replay of one bet."""

from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.routes.bets import BetSchema, routes, show_bet
from sabot.api.routes.rounds import RoundSchema, show_round
from sabot.app.bets import recall
from sabot.app.service import Caller, Service


class CreditSchema(Schema):
    at = fields.Integer(required=True)
    amount = fields.Integer(required=True, metadata={"description": "Negative for a reversal."})


class RecallSchema(BetSchema):
    table_name = fields.String(required=True)
    coup = fields.Nested(RoundSchema, required=True)
    commission = fields.Integer(required=True)
    balance_before = f.nullable(fields.Integer, "Null with a remote wallet.")
    balance_after = f.nullable(fields.Integer, "Null with a remote wallet, and until the bet has ended.")
    adjustments = fields.List(fields.Nested(CreditSchema), required=True)
    owed = fields.Integer(
        required=True, metadata={"description": "Of them, what a remote wallet has yet to get."}
    )


@routes.add("GET /bets/<bet>/recall", "auditor", RecallSchema, players=True)
def recall_bet(service: Service, caller: Caller, bet_id: str) -> object:
    """Read a bet with all that its replay shows: the cards, the commission, the balances and any adjustments."""
    found = recall.recall_bet(service, caller, bet_id)
    return found._asdict() | show_bet(found.view) | {"coup": show_round(found.round)}
