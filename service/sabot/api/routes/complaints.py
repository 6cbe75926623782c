"""Routes for handling complaints: the list of refused bets, and adjustments that compensate a player."""

from typing import Any

from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.ordering import page_of
from sabot.api.parsing import idempotency_key
from sabot.api.routes.cashier import BalanceSchema, TransactionSchema, TransactionsQuery, show_transaction
from sabot.app.bets import complaints
from sabot.app.service import Caller, Service
from sabot.store.unlogged.refusals import CURSOR

routes = Routes("complaints", "Refused bets, and adjustments.")


class RefusalsQuery(f.Paged, f.InPeriod):
    player_id = f.player_id()
    after = f.Text(CURSOR, "the `next` of the page before")


class RefusedBetSchema(Schema):
    at = fields.Integer(required=True)
    code = fields.String(required=True)
    table = fields.String(required=True)
    round = fields.Integer(required=True)
    player_id = fields.String(required=True)
    currency = f.nullable(fields.String)
    wagers = fields.Dict(values=fields.Integer(), required=True)


class RefusalsSchema(Schema):
    refusals = fields.List(fields.Nested(RefusedBetSchema), required=True)
    next = f.nullable(fields.String)


class AdjustmentSchema(f.Input):
    amount = f.amount(required=True)
    reason = f.reason(required=True)


class AdjustmentsSchema(Schema):
    adjustments = fields.List(fields.Nested(TransactionSchema), required=True)
    next = f.nullable(fields.String)


@routes.add("GET /refusals", "auditor", RefusalsSchema, query=RefusalsQuery)
def list_refusals(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List the well-formed bets that were refused, oldest first.

    Only the latest are kept, and they are not signed. A page can be short, or empty, and still have a `next`.
    """
    found, following = complaints.list_refusals(
        service, caller, query.get("player_id"), f.period_of(query), query.get("after"), query["limit"]
    )
    return {"refusals": found, "next": following}


@routes.add(
    "POST /bets/<bet>/adjustments",
    "admin",
    BalanceSchema,
    status=201,
    body=AdjustmentSchema,
    idempotency_key="required",
)
def adjust(service: Service, caller: Caller, bet_id: str, body: dict[str, Any]) -> object:
    """Compensate the player of a bet after a valid complaint. The credit is in the bet's currency."""
    return {"balance": complaints.adjust(service, caller, bet_id, key=idempotency_key(), **body)}


@routes.add(
    "GET /bets/<bet>/adjustments", "auditor", AdjustmentsSchema, players=True, query=TransactionsQuery
)
def list_adjustments(service: Service, caller: Caller, bet_id: str, query: dict[str, Any]) -> object:
    """List the adjustments that were made for a bet."""
    found, following = complaints.list_adjustments(
        service, caller, bet_id, f.period_of(query), *page_of(query)
    )
    return {"adjustments": [show_transaction(caller, each) for each in found], "next": following}
