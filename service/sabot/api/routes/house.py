"""Player protection, the switch for all play, and currencies."""

from collections.abc import Callable
from typing import Any

import msgspec
from marshmallow import Schema, fields
from msgspec.structs import replace

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.operators import house
from sabot.app.service import Caller, Service
from sabot.app.tables.seats import free_seats_if_barred
from sabot.store.derived.house import is_suspended
from sabot.table.protection import PlayerLimits, Protection, exclude

routes = Routes("house", "Player protection, switches and currencies. Every change is in the house stream.")


class SpansSchema(f.Input):
    day = f.amount()
    week = f.amount()
    month = f.amount()


class PlayerLimitsSchema(f.Input):
    stake = fields.Nested(SpansSchema)
    loss = fields.Nested(SpansSchema)


class SwitchSchema(f.Input):
    reason = f.reason()


class NewPlayerLimitsSchema(PlayerLimitsSchema, SwitchSchema):
    currency = f.Currency(required=True)


class ExclusionSchema(SwitchSchema):
    until = f.Moment()


class ProtectionSchema(Schema):
    excluded_until = f.nullable(fields.Integer)
    suspended = fields.Boolean(required=True)
    limits = fields.Dict(values=fields.Nested(PlayerLimitsSchema), required=True)


class PlaySchema(Schema):
    suspended = fields.Boolean(required=True)


class NewCurrencySchema(f.Input):
    currency = f.Text(ids.CURRENCY, ids.CURRENCY_RULE, required=True)
    exponent = f.Whole(0, 18, required=True, metadata={"description": "How many decimals the minor unit is."})


class CurrenciesSchema(Schema):
    currencies = fields.Dict(
        values=fields.Integer(), required=True, metadata={"description": "Exponents by code."}
    )


def _change(
    service: Service,
    caller: Caller,
    player_id: str,
    body: dict[str, Any],
    change: Callable[[Protection], Protection],
) -> object:
    protection = house.change_protection(
        service, caller, player_id, change, body.get("reason"), optional_idempotency(body)
    )
    free_seats_if_barred(service, caller, protection)
    return protection


@routes.add("GET /players/<player_id>/protection", "auditor", ProtectionSchema, players=True)
def read_protection(service: Service, caller: Caller, player_id: str) -> object:
    """Read a player's exclusion, suspension and limits."""
    return house.read_protection(service, caller, player_id)


@routes.add("POST /players/<player_id>/exclusion", "integrator", ProtectionSchema, body=ExclusionSchema)
def exclude_player(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Exclude a player from betting, depositing and sitting, and free the player's seats.

    The exclusion lasts until `until`, or permanently if you omit `until`. An exclusion cannot be shortened.
    """

    def change(before: Protection) -> Protection:
        return exclude(before, body.get("until", ids.MAX_INTEGER), service.store.now_ms(caller.operator))

    return _change(service, caller, player_id, body, change)


@routes.add("POST /players/<player_id>/limits", "integrator", ProtectionSchema, body=NewPlayerLimitsSchema)
def limit_player(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
    """Replace a player's stake and loss limits in one currency.

    Bets that the player placed earlier in each period count towards the new limits.
    """
    limits = msgspec.convert({kind: body[kind] for kind in ("stake", "loss") if kind in body}, PlayerLimits)

    def change(before: Protection) -> Protection:
        return replace(before, limits=before.limits | {body["currency"]: limits})

    return _change(service, caller, player_id, body, change)


def _add_switches(verb: str, suspended: bool) -> None:
    def player(service: Service, caller: Caller, player_id: str, body: dict[str, Any]) -> object:
        return _change(service, caller, player_id, body, lambda before: replace(before, suspended=suspended))

    def play(service: Service, caller: Caller, body: dict[str, Any]) -> object:
        house.switch_play(service, caller, suspended, body.get("reason"), optional_idempotency(body))
        return read_play(service, caller)

    player.__doc__ = f"{verb.title()} a player's bets, deposits and seats. Bets already placed stay in play."
    play.__doc__ = f"{verb.title()} all bets and new rounds. Rounds in progress are dealt and paid."
    routes.add(
        f"POST /players/<player_id>/{verb}",
        "admin",
        ProtectionSchema,
        name=f"{verb}_player",
        body=SwitchSchema,
    )(player)
    routes.add(f"POST /play/{verb}", "admin", PlaySchema, name=f"{verb}_play", body=SwitchSchema)(play)


_add_switches("suspend", suspended=True)
_add_switches("resume", suspended=False)


@routes.add("GET /play", "auditor", PlaySchema, players=True)
def read_play(service: Service, caller: Caller) -> object:
    """Read whether all play is suspended."""
    return {"suspended": is_suspended(service.store, caller.operator)}


@routes.add("GET /currencies", "auditor", CurrenciesSchema, players=True)
def list_currencies(service: Service, caller: Caller) -> object:
    """List every currency with its exponent."""
    return {"currencies": house.list_currencies(service, caller)}


@routes.add("POST /currencies", "admin", CurrenciesSchema, status=201, body=NewCurrencySchema)
def add_currency(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Add a currency of the operator's own, such as play money."""
    house.add_currency(service, caller, idempotency=optional_idempotency(body), **body)
    return list_currencies(service, caller)
