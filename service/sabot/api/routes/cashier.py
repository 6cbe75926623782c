"""Deposits, withdrawals and balances."""

from typing import Any

from flask import request
from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.ordering import Ordered, page_of
from sabot.api.parsing import idempotency_key
from sabot.app.money import cashier
from sabot.app.service import Caller, Service
from sabot.house.events import TRANSACTIONS, Adjustment, CashierEvent, MoneyDeposited, MoneyWithdrawn
from sabot.log.lines import Record, event_of
from sabot.store.derived.transactions import TRANSACTION_CURSOR

routes = Routes("cashier", "Money in and out. An account exists from its first deposit.")


class TransferSchema(f.Input):
    currency = f.Currency(required=True)
    amount = f.amount(required=True)


class BalanceSchema(Schema):
    balance = f.nullable(fields.Integer, "Null only for an adjustment with a remote wallet.")
    seq = fields.Integer(metadata={"description": "An adjustment's, by which to reverse it."})


class BalancesSchema(Schema):
    balances = fields.Dict(values=fields.Integer(), required=True)


class TransactionsQuery(f.Paged, f.InPeriod, Ordered):
    after = f.Text(TRANSACTION_CURSOR, "the `next` of the page before")


class TransactionSchema(Schema):
    seq = fields.Integer(required=True, metadata={"description": "Of its event in the cashier stream."})
    at = fields.Integer(required=True)
    type = f.one_of(*(kind.type for kind in TRANSACTIONS), required=True)
    player_id = fields.String(required=True)
    currency = fields.String(required=True)
    amount = fields.Integer(required=True, metadata={"description": "Positive, also for a withdrawal."})
    balance = f.nullable(fields.Integer, "After the transaction. Null with a remote wallet.")
    bet = f.nullable(fields.String, "The bet that an adjustment is for.")
    adjustment = f.nullable(fields.Integer, "The `seq` of what is reversed or carried out.")
    compensation = fields.Integer(
        required=True,
        metadata={"description": "What it adds to the bet's compensation: negative for a reversal."},
    )
    approval = fields.String(
        allow_none=True, metadata={"description": "A second admin's. Not shown to a session."}
    )
    by = fields.String(metadata={"description": "The API key's id. Not shown to a session."})
    reason = fields.String(metadata={"description": "An adjustment's. Not shown to a session."})


class TransactionsSchema(Schema):
    transactions = fields.List(fields.Nested(TransactionSchema), required=True)
    next = f.nullable(fields.String)


def show_transaction(caller: Caller, record: Record) -> dict[str, object]:
    event = event_of(record, CashierEvent)
    shown: dict[str, object] = {
        "seq": record.seq,
        "at": record.at,
        "type": event.type,
        "player_id": event.player_id,
        "currency": event.currency,
        "amount": event.amount,
        "balance": record.ledger and record.ledger.balance,
        "bet": getattr(event, "bet", None),
        "adjustment": getattr(event, "adjustment", None),
        "compensation": event.sign * event.amount if isinstance(event, Adjustment) else 0,
    }
    for_staff = () if caller.session else ("by", "reason", "approval")
    return shown | {name: getattr(event, name) for name in for_staff if hasattr(event, name)}


def _add_route(path: str, name: str, kind: type[MoneyDeposited | MoneyWithdrawn], summary: str) -> None:
    def transfer(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
        return {"balance": cashier.transfer(service, caller, kind, player_id, key=idempotency_key(), **body)}

    transfer.__doc__ = summary
    routes.add(
        f"POST /players/<player_id>/{path}",
        "integrator",
        BalanceSchema,
        name=name,
        status=201,
        body=TransferSchema,
        idempotency_key="required",
    )(transfer)


_add_route("deposits", "deposit", MoneyDeposited, "Add money to a player's account.")
_add_route("withdrawals", "withdraw", MoneyWithdrawn, "Take money out of a player's account.")


@routes.add("GET /players/<player_id>/balances", "auditor", BalancesSchema, players=True)
def read_balances(service: Service, caller: Caller, player_id: str) -> object:
    """Read a player's balance in each currency.

    With a remote wallet and an API key, send the player's token in a `Wallet-Token` header.
    """
    return {"balances": cashier.balances(service, caller, player_id, request.headers.get("Wallet-Token"))}


@routes.add(
    "GET /players/<player_id>/transactions",
    "auditor",
    TransactionsSchema,
    players=True,
    query=TransactionsQuery,
)
def list_transactions(service: Service, caller: Caller, player_id: str, query: dict[str, Any]) -> object:
    """List a player's deposits, withdrawals and adjustments. Stakes and payouts are in the player's bets."""
    found, following = cashier.list_transactions(
        service, caller, f"player {player_id}", f.period_of(query), *page_of(query)
    )
    return {"transactions": [show_transaction(caller, each) for each in found], "next": following}
