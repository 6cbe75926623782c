"""The operator's settings: the switch for all play, currencies, the time zone and the table page's links."""

from typing import Any

from marshmallow import Schema, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.operators import house
from sabot.app.service import Caller, Service
from sabot.house.events import MAX_REALITY_CHECK_MINUTES
from sabot.store.derived.house import is_suspended
from sabot.store.derived.usage import read_days

routes = Routes("house", "Player protection, switches and settings. Every change is in the house stream.")


class SwitchSchema(f.MayGiveReason):
    pass


class NewTimeZoneSchema(f.MayGiveReason):
    time_zone = f.time_zone(required=True)


class TimeZoneSchema(Schema):
    time_zone = fields.String(required=True)


class PageChangeSchema(f.MayGiveReason):
    terms_url = f.link(allow_none=True)
    privacy_url = f.link(allow_none=True)
    help_url = f.link(allow_none=True)
    reality_check_minutes = f.Whole(1, MAX_REALITY_CHECK_MINUTES)


class PageSchema(Schema):
    terms_url = f.nullable(fields.String)
    privacy_url = f.nullable(fields.String)
    help_url = f.nullable(fields.String, "Where a player finds help with gambling.")
    reality_check_minutes = fields.Integer(required=True)


class PlaySchema(Schema):
    suspended = fields.Boolean(required=True)


class NewCurrencySchema(f.MayGiveReason):
    currency = f.Text(ids.CURRENCY, ids.CURRENCY_RULE, required=True)
    exponent = f.Whole(0, 18, required=True, metadata={"description": "How many decimals the minor unit is."})


class CurrenciesSchema(Schema):
    currencies = fields.Dict(
        values=fields.Integer(), required=True, metadata={"description": "Exponents by code."}
    )


def _add_switch(verb: str, suspended: bool) -> None:
    def switch(service: Service, caller: Caller, body: dict[str, Any]) -> object:
        house.switch_play(service, caller, suspended, body.get("reason"), optional_idempotency(body))
        return read_play(service, caller)

    switch.__doc__ = f"{verb.title()} all bets and new rounds. Rounds in progress are dealt and paid."
    routes.add(f"POST /play/{verb}", "admin", PlaySchema, name=f"{verb}_play", body=SwitchSchema)(switch)


_add_switch("suspend", suspended=True)
_add_switch("resume", suspended=False)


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


@routes.add("GET /time-zone", "auditor", TimeZoneSchema)
def read_time_zone(service: Service, caller: Caller) -> object:
    """Read the time zone in which players' days, weeks and months begin."""
    return read_days(service.store, caller.operator)


@routes.add("POST /time-zone", "admin", TimeZoneSchema, body=NewTimeZoneSchema)
def set_time_zone(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Set the operator's time zone.

    For players' limits it holds from two seconds later, and earlier bets keep their days. Revenue is counted again.
    """
    house.set_time_zone(service, caller, body["time_zone"], body.get("reason"), optional_idempotency(body))
    return read_time_zone(service, caller)


@routes.add("GET /page", "auditor", PageSchema)
def read_page(service: Service, caller: Caller) -> object:
    """Read the table page's links, and the time between its reality checks."""
    return house.read_page(service.store, caller.operator)


@routes.add("POST /page", "admin", PageSchema, body=PageChangeSchema)
def configure_page(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Change the table page's settings. What is not named stays, and null removes a link."""
    house.configure_page(service, caller, body, optional_idempotency(body))
    return read_page(service, caller)
