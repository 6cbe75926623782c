"""API keys and player sessions."""

from typing import Any

from marshmallow import Schema, fields
from msgspec.structs import asdict

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.links import launch_link
from sabot.api.parsing import optional_idempotency
from sabot.app.operators import credentials
from sabot.app.service import Caller, Service
from sabot.app.tables import tables
from sabot.errors import Code, Refusal
from sabot.house.keys import ROLES
from sabot.ids import HASH, ID

routes = Routes("access", "API keys, and the short-lived tokens with which a player's browser calls.")


class NewKeySchema(f.Input):
    role = f.one_of(*ROLES, required=True)
    rate = f.Whole(
        1, 10**6, load_default=None, metadata={"description": "Requests a second, to each API process."}
    )


class RotationSchema(f.Input):
    grace_seconds = f.Whole(
        0, 30 * 86_400, load_default=3600, metadata={"description": "How long the old key still works."}
    )


class KeySchema(Schema):
    key_id = fields.String(required=True)
    role = fields.String(required=True)
    rate = f.nullable(fields.Integer)
    expires_at = f.nullable(fields.Integer)


class IssuedKeySchema(KeySchema):
    key = fields.String(required=True, metadata={"description": "It is not stored, so keep it."})


class KeysSchema(Schema):
    keys = fields.List(fields.Nested(KeySchema), required=True)


class NewSessionSchema(f.Input):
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


class OwnSessionSchema(_SessionSchema):
    operator = fields.String(required=True)
    now = fields.Integer(
        required=True, metadata={"description": "The time on the clock that closes betting."}
    )
    verifier_key = fields.String(
        required=True,
        metadata={"description": "The key that verifies signed notes, as this server reports it."},
    )


@routes.add("POST /keys", "admin", IssuedKeySchema, status=201, body=NewKeySchema)
def issue_key(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Issue an API key."""
    view, key = credentials.issue_key(service, caller, body["role"], body["rate"], optional_idempotency(body))
    return view._asdict() | {"key": key}


@routes.add("GET /keys", "auditor", KeysSchema)
def list_keys(service: Service, caller: Caller) -> object:
    """List the valid API keys, without their secrets."""
    return {"keys": credentials.list_keys(service, caller)}


@routes.add("POST /keys/<key>/rotate", "admin", IssuedKeySchema, status=201, body=RotationSchema)
def rotate_key(service: Service, caller: Caller, key_id: str, body: dict[str, Any]) -> object:
    """Rotate an API key.

    Issues a new key with the same role and rate. The old key stops working after `grace_seconds`.
    """
    view, key = credentials.rotate_key(
        service, caller, key_id, body["grace_seconds"], optional_idempotency(body)
    )
    return view._asdict() | {"key": key}


@routes.add("POST /keys/<key>/revoke", "admin", KeySchema)
def revoke_key(service: Service, caller: Caller, key_id: str, body: object) -> object:
    """Revoke an API key now, and end every session that it created."""
    return credentials.revoke_key(service, caller, key_id, optional_idempotency(body))


@routes.add("POST /sessions", "integrator", SessionSchema, status=201, body=NewSessionSchema)
def mint_session(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Create a session token for one player and currency, for use in the player's browser."""
    idempotency, table_id = optional_idempotency(body), body.pop("table", None)
    if table_id:
        tables.read_table(service, caller, table_id)
    session, token = credentials.mint_session(service, caller, idempotency=idempotency, **body)
    link = {"url": launch_link(service, table_id, session.player_id, token)} if table_id else {}
    return asdict(session) | {"token": token} | link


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
    """Read the session that the request's token belongs to."""
    if caller.session is None:
        raise Refusal(Code.FORBIDDEN, "this takes a session's token, not an API key", "Authorization")
    now = service.store.now_ms(caller.operator)
    key = str(service.signer.verifier_key)
    return asdict(caller.session) | {"operator": caller.operator, "now": now, "verifier_key": key}
