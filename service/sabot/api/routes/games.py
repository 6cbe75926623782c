"""The calls that an operator makes in the wallet protocols. They use an RSA signature instead of an API key."""

import zlib
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import flask_smorest
from flask import g, redirect, request
from marshmallow import Schema
from werkzeug import Response

from sabot.api import game_schemas as schemas
from sabot.api.endpoint import PROBLEM_RESPONSES, current_service, describe, json_reply
from sabot.api.links import bet_link, launch_link, server_url
from sabot.api.parsing import client_address, json_of_request, query_of_request, request_body
from sabot.api.problems import refused
from sabot.app.bets import links, wallet_rounds
from sabot.app.operators import scopes
from sabot.app.operators.authentication import authenticate_signed, keyless_caller
from sabot.app.operators.credentials import Visit
from sabot.app.operators.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.app.tables import tables
from sabot.errors import Code, Refusal, invalid
from sabot.house.events import WalletConfigured
from sabot.house.keys import is_session
from sabot.house.wallet import to_wallet_units, transaction_id
from sabot.store.derived.house import is_suspended, read_setting, read_wallet
from sabot.store.derived.tables import list_table_ids
from sabot.table.solo import game_of

# Caleta's and Hub88's currencies for free play.
_DEMO_CURRENCIES = ("FUN", "XXX")
_STATIC_LAUNCH = schemas.LaunchSchema()
_UNKNOWN_ROUND = {"code": 1016, "message": "Invalid Round"}

blueprint = flask_smorest.Blueprint("games", __name__, description=__doc__)


def _before_any_route() -> Response | None:
    route, path = rule.rule if (rule := request.url_rule) else "", request.view_args or {}
    scopes.requested.set((route, path))
    # A link to a bet in the API gives a program JSON, and takes a person to the bet's page.
    if route == "/v1/bets/<bet>" and is_session(token := request.args.get("token", "")) and _is_browser():
        return redirect(bet_link(current_service(), path["bet"], token), 303)
    return None


def _is_browser() -> bool:
    return request.headers.get(
        "Sec-Fetch-Mode"
    ) == "navigate" or "application/xhtml+xml" in request.headers.get("Accept", "")


def _game_id(table_id: str) -> int:
    return zlib.crc32(table_id.encode()) >> 1


def list_games(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """List the operator's tables as games."""
    views = (
        tables.read_table(service, caller, each).table
        for each in list_table_ids(service.store, caller.operator)
    )
    is_playing, images = (
        not is_suspended(service.store, caller.operator),
        f"{server_url(service)}/static/lobby",
    )
    common = {
        "product": "Sabot",
        "category": "Baccarat",
        "platforms": ["GPL_DESKTOP", "GPL_MOBILE"],
        "url_thumb": f"{images}/thumbnail.svg",
        "url_background": f"{images}/background.svg",
        "blocked_countries": [],
        "freebet_support": False,
        "demo_game_support": service.settings.free_play_calls > 0,
    }
    return [
        common
        | {"game_code": table.id, "game_id": _game_id(table.id), "name": table.name or table.id}
        | {"enabled": is_playing and table.status == "active"}
        for table in views
    ]


def launch_game(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Get a link that launches a game for a player.

    The link opens the table page, or the operator's `launch_url` if one is set. Its fragment contains the token of a
    session for that table. With the currency `FUN` or `XXX`, or with neither `user` nor `token`, it is free play.
    """
    return {"url": _launch(service, caller, body, is_signed=True)}


def _launch(service: Service, caller: Caller, given: dict[str, Any], is_signed: bool) -> str:
    missing, currency = [name for name in ("user", "token") if name not in given], given["currency"]
    visit = Visit(given.get("lang"), given.get("lobby_url"))
    # An operator may have a real currency with a demo's name.
    is_demo_currency = currency in _DEMO_CURRENCIES and (
        missing or exponent_of(service.store, caller.operator, currency) is None
    )
    if is_demo_currency or len(missing) == 2:
        session, token = links.launch_demo(
            service, caller, given["game_code"], given.get("user"), visit, is_signed
        )
    elif missing:
        raise invalid(missing[0], "is required to play for money")
    else:
        asked = links.LaunchRequest(given["game_code"], given["user"], currency, given["token"], visit)
        session, token = links.launch(service, caller, asked, is_signed)
    page = read_wallet(service.store, caller.operator).launch_url
    return launch_link(service, session.table or "", session, token, page)


def open_game() -> Response:
    """Launch a game by a static link, if the wallet's settings allow that.

    The link is unsigned, so Sabot asks the wallet whether its token is good.
    """
    service, given = current_service(), _STATIC_LAUNCH.load(query_of_request())
    try:
        wallet = read_setting(service.store, given["operator_id"], "wallet", WalletConfigured)
        if not (wallet and wallet.static_links):
            raise Refusal(
                Code.FORBIDDEN,
                "static links are off; the wallet setting `static_links` turns them on",
                "operator_id",
            )
        g.caller = keyless_caller(service.store, given["operator_id"])
        response = redirect(_launch(service, g.caller, given, is_signed=False), 303)
    except Refusal as refusal:
        response = refused(refusal)
        if _is_browser():
            response.set_data(f"The game cannot be opened: {refusal.detail}.\n")
            response.mimetype = "text/plain"
    # This request's address contains the wallet's token.
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def link_round(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Get a link to a page that shows one bet. Name the bet by `round` or by `transaction_uuid`."""
    if "round" in body:
        field, view = "round", wallet_rounds.bet_of_round(service, caller, body["round"])
    elif "transaction_uuid" in body:
        field = "transaction_uuid"
        view = wallet_rounds.bet_of_transaction(service, caller, body[field])
    else:
        raise invalid("round", "is required, unless there is a transaction_uuid")
    protocol = read_wallet(service.store, caller.operator).protocol
    if view is None or (protocol and "user" in body and str(body["user"]) != view.placed.player_id):
        raise Refusal(Code.BET_NOT_FOUND, "no such bet was placed", field)
    bet, token = view.placed.bet, links.mint_bet_link(service, caller, view)
    # Without a protocol the link stays in the API, where programs already read it as JSON.
    return {
        "url": bet_link(service, bet, token, body.get("lang"))
        if protocol
        else f"{server_url(service)}/v1/bets/{bet}?token={token}"
    }


def list_round_transactions(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """List the transactions of a wallet's round, including one that the wallet has not answered yet."""
    name = body["round_id"]
    if (found := wallet_rounds.read_wallet_round(service, caller, name)) is None:
        # Not an HTTP error, at which Valkyrie would refuse the rollback that it is asking about.
        return {"round_id": name} | _UNKNOWN_ROUND
    exponent = exponent_of(service.store, caller.operator, found.currency) or 0
    return {"round_id": name, "transactions": [_show(name, found, it, exponent) for it in found.transactions]}


def _show(
    name: str, found: wallet_rounds.WalletRound, each: wallet_rounds.Transaction, exponent: int
) -> object:
    uuid, amount = transaction_id(found.bet, each.call), to_wallet_units(each.amount, exponent)
    payload = {
        "transaction_uuid": uuid,
        "round": name,
        "round_closed": each.call != "bet",
        "supplier_user": found.player_id,
        "game_code": game_of(found.table_id),
        "game_id": _game_id(game_of(found.table_id)),
        "amount": amount,
        "is_free": False,
    }
    # Valkyrie tells the kinds apart by these fields: a bet has no reference, and a rollback no `currency` or `bet`.
    if each.call != "bet":
        payload["reference_transaction_uuid"] = transaction_id(found.bet, "bet")
    if each.call != "rollback":
        payload |= {"currency": found.currency, "bet": "Base"}
    at = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=each.at)
    shown = {
        "txn_uuid": uuid,
        "round_id": found.round,
        "amount": amount,
        "created_time": at,
        "payload": payload,
    }
    return shown if each.is_pending else shown | {"closed_time": at}


def _add(
    path: str,
    view: Callable[[Service, Caller, dict[str, Any]], object],
    body: type[Schema],
    reply: Schema,
    prefix: str = "",
) -> None:
    schema, name = body(), prefix + view.__name__

    def signed() -> object:
        service, loaded = current_service(), schema.load(json_of_request())
        g.caller = authenticate_signed(
            service.store, loaded["operator_id"], request_body(), request.headers.get, client_address()
        )
        return json_reply(reply.dump(view(service, g.caller, loaded)))

    signed.__doc__ = view.__doc__
    documented = blueprint.doc(operationId=name, **describe(reply, body))(signed)
    blueprint.add_url_rule(path, name, documented, methods=["POST"])


for _base, _prefix in (("/api", ""), ("/hub88", "hub88_")):
    _add(f"{_base}/game/list", list_games, schemas.SignedCallSchema, schemas.GameSchema(many=True), _prefix)
    _add(f"{_base}/game/url", launch_game, schemas.LaunchSchema, schemas.LinkSchema(), _prefix)
    _add(f"{_base}/game/round", link_round, schemas.RoundLinkSchema, schemas.LinkSchema(), _prefix)
_add(
    "/api/transactions/round",
    list_round_transactions,
    schemas.RoundQuerySchema,
    schemas.RoundTransactionsSchema(),
)
blueprint.add_url_rule(
    "/open_game",
    "open_game",
    blueprint.doc(
        operationId="open_game",
        security=[],
        parameters=[
            {
                "in": "query",
                "name": name,
                "required": field.required,
                "schema": {**field.metadata, "type": "string"},
            }
            for name, field in _STATIC_LAUNCH.fields.items()
        ],
        responses={"303": {"description": "To the game."}} | PROBLEM_RESPONSES,
    )(open_game),
)
blueprint.before_app_request(_before_any_route)
