"""Player sessions, for real money and for free play."""

from typing import Any

from marshmallow import Schema, fields
from msgspec.structs import asdict

from sabot import __version__
from sabot.api import fields as f
from sabot.api.links import launch_link
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.access import routes
from sabot.api.routes.cashier import BalanceSchema
from sabot.api.routes.protection import ProtectionSchema, show_protection
from sabot.app.operators import credentials
from sabot.app.operators.house import read_page
from sabot.app.operators.protection import read_protection
from sabot.app.service import Caller, Service
from sabot.app.tables import free_play
from sabot.app.tables.own_tables import table_for
from sabot.errors import Code, Refusal
from sabot.ids import HASH, ID
from sabot.store.unlogged.sessions import Session


class _VisitSchema(f.Input):
    lang = f.language()
    lobby_url = f.link()


class NewFreeSessionSchema(_VisitSchema):
    table = f.table_id(required=True)


class LinksSchema(Schema):
    lobby = f.nullable(fields.String)
    terms = f.nullable(fields.String)
    privacy = f.nullable(fields.String)
    help = f.nullable(fields.String)


class NewSessionSchema(_VisitSchema):
    player_id = f.player_id(required=True)
    currency = f.Currency(required=True)
    seconds = f.Whole(1, 86_400, load_default=3600)
    wallet_token = f.wallet_token(load_default=None)
    table = f.table_id()


class EndingSchema(f.Input):
    token = f.Text(rf"sabot-session\.{ID}\.{HASH}", "a session's token", required=True)


class EndedSchema(Schema):
    player_id = fields.String(required=True)


class _SessionSchema(Schema):
    player_id = fields.String(required=True)
    currency = fields.String(required=True)
    expires_at = fields.Integer(required=True)


class SessionSchema(_SessionSchema):
    token = fields.String(required=True)
    url = fields.String(metadata={"description": "Opens the table that was named, as this player."})
    table = fields.String(
        metadata={"description": "The table that was named, or in a solo game the player's own."}
    )


class OwnSessionSchema(_SessionSchema):
    operator = fields.String(required=True)
    now = fields.Integer(
        required=True, metadata={"description": "The time on the clock that closes betting."}
    )
    verifier_key = fields.String(
        required=True,
        metadata={"description": "The key that verifies signed notes, as this server reports it."},
    )
    started_at = f.nullable(fields.Integer)
    lang = f.nullable(fields.String)
    free_play = fields.Boolean(required=True)
    version = fields.String(required=True, metadata={"description": "The version of Sabot."})
    time_zone = fields.String(required=True, metadata={"description": "Where the days of limits begin."})
    play_suspended = fields.Boolean(required=True)
    links = fields.Nested(LinksSchema, required=True)
    reality_check_minutes = fields.Integer(required=True)
    protection = fields.Nested(ProtectionSchema, required=True, allow_none=True)


def _visit(body: dict[str, Any]) -> credentials.Visit:
    return credentials.Visit(body.pop("lang", None), body.pop("lobby_url", None))


def _show(service: Service, session: Session, token: str, table_id: str | None) -> object:
    shown = {name: getattr(session, name) for name in ("player_id", "currency", "expires_at")} | {
        "token": token
    }
    return (
        shown | {"table": table_id, "url": launch_link(service, table_id, session, token)}
        if table_id
        else shown
    )


def _session_of(caller: Caller) -> Session:
    if caller.session is None:
        raise Refusal(Code.FORBIDDEN, "this takes a session's token, not an API key", "Authorization")
    return caller.session


@routes.add("POST /sessions", "integrator", SessionSchema, status=201, body=NewSessionSchema)
def mint_session(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Create a session token for one player and currency, for use in the player's browser."""
    idempotency, table_id = optional_idempotency(body), body.pop("table", None)
    table_id = table_id and table_for(service, caller.operator, table_id, body["player_id"])
    visit = _visit(body)
    session, token = credentials.mint_session(service, caller, idempotency=idempotency, visit=visit, **body)
    return _show(service, session, token, table_id)


@routes.add("POST /sessions/free", "integrator", SessionSchema, status=201, body=NewFreeSessionSchema)
def start_free_play(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Let a new guest play a table's game with play money, for four hours. Nothing of it is in your log."""
    session, token = free_play.start_free_play(service, caller.operator, body["table"], _visit(body))
    return _show(service, session, token, session.table)


@routes.add("POST /session/refill", "integrator", BalanceSchema, players=True)
def refill_purse(service: Service, caller: Caller, body: object) -> object:
    """In free play, bring the guest's balance up to a full purse."""
    if (session := _session_of(caller)).host is None:
        raise Refusal(Code.FORBIDDEN, "only free play has a purse", "Authorization")
    return {"balance": free_play.fill_purse(service, caller.operator, session)}


@routes.add("POST /sessions/end", "integrator", EndedSchema, body=EndingSchema)
def end_session(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """End a session now.

    If it came from a launch, every session with the same wallet token ends, and that token launches no more.
    """
    return {"player_id": credentials.end_session(service, caller, body["token"], optional_idempotency(body))}


@routes.add("POST /players/<player_id>/sessions/end", "integrator", EndedSchema)
def end_player_sessions(service: Service, caller: Caller, player_id: str, body: object) -> object:
    """End all of a player's sessions and links now. Sessions that are made afterwards work."""
    credentials.end_player_sessions(service, caller, player_id, optional_idempotency(body))
    return {"player_id": player_id}


@routes.add("GET /session", "auditor", OwnSessionSchema, players=True)
def read_session(service: Service, caller: Caller) -> object:
    """Read the session that the request's token belongs to, with all that a table page needs to open."""
    session = _session_of(caller)
    page = read_page(service.store, session.host or caller.operator)
    protection = read_protection(service, caller, session.player_id)
    links = {
        "lobby": session.lobby_url,
        "terms": page.terms_url,
        "privacy": page.privacy_url,
        "help": page.help_url,
    }
    return asdict(session) | {
        "operator": caller.operator,
        "now": protection.now,
        "verifier_key": str(service.signer.verifier_key),
        "free_play": caller.is_free_play,
        "version": __version__,
        "time_zone": protection.days.time_zone,
        "play_suspended": caller.standing.is_suspended,
        "links": links,
        "reality_check_minutes": page.reality_check_minutes,
        # A link to one bet is for others' eyes too.
        "protection": None if session.bet else show_protection(protection),
    }
