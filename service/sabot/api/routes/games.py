"""The calls that an operator makes in the wallet protocol. They use an RSA signature instead of an API key."""

from collections.abc import Callable
from typing import Any

import flask_smorest
from flask import g, request
from marshmallow import EXCLUDE, Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import PROBLEM_RESPONSES, current_service
from sabot.api.links import launch_link, server_url
from sabot.api.parsing import json_of_request, request_body
from sabot.app.bets import lookup
from sabot.app.operators import credentials, house
from sabot.app.operators.authentication import authenticate_signed
from sabot.app.service import Caller, Service
from sabot.app.tables import tables
from sabot.errors import invalid
from sabot.store.derived.house import read_wallet
from sabot.store.derived.tables import list_table_ids

LAUNCH_SECONDS = 4 * 3600
ROUND_LINK_SECONDS = 3600

blueprint = flask_smorest.Blueprint("games", __name__, url_prefix="/api/game", description=__doc__)


class SignedCallSchema(f.Input):
    operator_id = f.table_id(required=True)


class LaunchSchema(SignedCallSchema):
    user = f.player_id(required=True)
    token = f.wallet_token(required=True)
    currency = f.Text(r"[A-Za-z0-9]{3,10}", "a currency's code", required=True)
    game_code = f.table_id(required=True)


class RoundLinkSchema(SignedCallSchema):
    round = f.Text(r"[0-9]{1,16}-[0-9a-f]{32}", "a `round` as the wallet was given it", required=True)


class GameSchema(Schema):
    game_code = fields.String(required=True)
    name = fields.String(required=True)
    product = fields.String(required=True)
    category = fields.String(required=True)
    platforms = fields.List(fields.String(), required=True)
    enabled = fields.Boolean(required=True)


class LinkSchema(Schema):
    url = fields.String(required=True)


def list_games(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """List the operator's tables as games."""
    views = (
        tables.read_table(service, caller, each).table
        for each in list_table_ids(service.store, caller.operator)
    )
    common = {"product": "Sabot", "category": "Baccarat", "platforms": ["GPL_DESKTOP", "GPL_MOBILE"]}
    return [
        common | {"game_code": table.id, "name": table.id, "enabled": table.status == "active"}
        for table in views
    ]


def launch_game(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Get a link that launches a game for a player.

    The link opens the table page, or the operator's `launch_url` if one is set. Its fragment contains a session
    token.
    """
    table = tables.read_table(service, caller, body["game_code"]).table
    page = read_wallet(service.store, caller.operator).launch_url
    if house.exponent_of(service.store, caller.operator, body["currency"]) is None:
        raise invalid("currency", "unknown currency")
    _, token = credentials.mint_session(
        service, caller, body["user"], body["currency"], LAUNCH_SECONDS, body["token"], None
    )
    return {"url": launch_link(service, table.id, body["user"], token, page)}


def link_round(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Get a link to a bet's details. Its session token can read the player's history, but cannot bet."""
    bet = lookup.read_bet(service, caller, body["round"].partition("-")[2]).placed
    token = credentials.mint_reading_session(service, caller, bet.player_id, bet.currency, ROUND_LINK_SECONDS)
    return {"url": f"{server_url(service)}/v1/bets/{bet.bet}?token={token}"}


def _add(
    path: str, view: Callable[[Service, Caller, dict[str, Any]], object], body: type[Schema], reply: Schema
) -> None:
    # Similar wallet protocols send many optional fields that Sabot does not use, so ignore unknown fields.
    schema = body(unknown=EXCLUDE)

    def signed() -> object:
        service, loaded = current_service(), schema.load(json_of_request())
        g.caller = authenticate_signed(
            service.store, loaded["operator_id"], request_body(), request.headers.get
        )
        return view(service, g.caller, loaded)

    signed.__doc__ = view.__doc__
    route = blueprint.response(200, reply, content_type="application/json")(signed)
    route._apidoc = blueprint.arguments(body)(route)._apidoc
    documented = blueprint.doc(operationId=view.__name__, responses=PROBLEM_RESPONSES)(route)
    blueprint.add_url_rule(path, view.__name__, documented, methods=["POST"])


_add("/list", list_games, SignedCallSchema, GameSchema(many=True))
_add("/url", launch_game, LaunchSchema, LinkSchema())
_add("/round", link_round, RoundLinkSchema, LinkSchema())
