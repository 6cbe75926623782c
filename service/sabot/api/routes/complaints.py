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
from sabot.store.derived.adjustments import read_owed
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


class AdjustmentSchema(f.GivesReason):
    amount = f.amount(required=True)


class OwedAdjustmentsSchema(Schema):
    adjustments = fields.List(fields.Nested(TransactionSchema), required=True)
    next = f.nullable(fields.Integer)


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
    """Compensate the player of a bet after a valid complaint. The credit is in the bet's currency.

    Past the operator's cap, the call is refused with `approval_needed`. With a remote wallet, the adjustment is
    logged as owed, until staff have made it at the wallet.
    """
    return show_transaction(caller, complaints.adjust(service, caller, bet_id, key=idempotency_key(), **body))


@routes.add(
    "POST /bets/<bet>/adjustments/<seq>/reverse", "admin", TransactionSchema, status=201, body=f.GivesReason
)
def reverse_adjustment(
    service: Service, caller: Caller, bet_id: str, seq: int, body: dict[str, Any]
) -> object:
    """Take a whole adjustment back. This is possible once, and only while the player's balance covers it."""
    return show_transaction(caller, complaints.reverse(service, caller, bet_id, seq, **body))


@routes.add(
    "POST /bets/<bet>/adjustments/<seq>/carried-out",
    "admin",
    TransactionSchema,
    status=201,
    body=f.GivesReason,
)
def mark_carried_out(service: Service, caller: Caller, bet_id: str, seq: int, body: dict[str, Any]) -> object:
    """Record that an owed adjustment or reversal was made at the remote wallet. Give its reference as the reason."""
    return show_transaction(caller, complaints.mark_carried_out(service, caller, bet_id, seq, **body))


@routes.add("GET /wallet/adjustments", "auditor", OwedAdjustmentsSchema, query=f.PagedByNumber)
def list_owed_adjustments(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List the adjustments and reversals that staff have yet to make at the remote wallet, oldest first."""
    found = read_owed(service.store, caller.operator, query["after"], (limit := query["limit"]) + 1)
    following = found[limit - 1].seq if len(found) > limit else None
    return {"adjustments": [show_transaction(caller, each) for each in found[:limit]], "next": following}


@routes.add(
    "GET /bets/<bet>/adjustments", "auditor", AdjustmentsSchema, players=True, query=TransactionsQuery
)
def list_adjustments(service: Service, caller: Caller, bet_id: str, query: dict[str, Any]) -> object:
    """List the adjustments that were made for a bet."""
    found, following = complaints.list_adjustments(
        service, caller, bet_id, f.period_of(query), *page_of(query)
    )
    return {"adjustments": [show_transaction(caller, each) for each in found], "next": following}
