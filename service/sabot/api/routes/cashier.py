"""Deposits, withdrawals and balances."""

from typing import Any

from flask import request
from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import idempotency_key
from sabot.app.money import cashier
from sabot.app.service import Caller, Service
from sabot.house.events import MoneyDeposited, MoneyWithdrawn

routes = Routes("cashier", "Money in and out. An account exists from its first deposit.")


class TransferSchema(f.Input):
    currency = f.Currency(required=True)
    amount = f.amount(required=True)


class BalanceSchema(Schema):
    balance = fields.Integer(required=True)


class BalancesSchema(Schema):
    balances = fields.Dict(values=fields.Integer(), required=True)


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
