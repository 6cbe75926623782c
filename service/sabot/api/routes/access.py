"""API keys."""

from typing import Any

from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.office.journal import issue_times
from sabot.app.operators import credentials
from sabot.app.service import Caller, Service
from sabot.house.keys import ROLES
from sabot.store.derived.usage import read_days
from sabot.store.unlogged.key_uses import read_key_uses

routes = Routes("access", "API keys, and the short-lived tokens with which a player's browser calls.")


class NewKeySchema(f.MayGiveReason):
    name = f.name()
    role = f.one_of(*ROLES, required=True)
    rate = f.Whole(
        1, 10**6, load_default=None, metadata={"description": "Requests a second, to each API process."}
    )


class KeyNameSchema(f.MayGiveReason):
    name = f.name(required=True)


class RotationSchema(f.MayGiveReason):
    grace_seconds = f.Whole(
        0, 30 * 86_400, load_default=3600, metadata={"description": "How long the old key still works."}
    )


class KeySchema(Schema):
    key_id = fields.String(required=True)
    role = fields.String(required=True)
    rate = f.nullable(fields.Integer)
    expires_at = f.nullable(fields.Integer)
    name = f.nullable(fields.String)
    issued_by = fields.String(required=True, metadata={"description": "A `key_id`, or `command-line`."})
    # Only in the list.
    issued_at = fields.Integer(
        allow_none=True, metadata={"description": "Null while the log is being counted."}
    )
    last_used_at = fields.Integer(
        allow_none=True, metadata={"description": "It can be a minute behind. Null if no use is known."}
    )
    last_used_from = fields.String(allow_none=True, metadata={"description": "The IP address of that use."})


class CallerSchema(KeySchema):
    operator = fields.String(required=True)
    sandbox = fields.Boolean(required=True)
    has_wallet = fields.Boolean(required=True)
    time_zone = fields.String(required=True)


class IssuedKeySchema(KeySchema):
    key = fields.String(required=True, metadata={"description": "It is not stored, so keep it."})


class KeysSchema(Schema):
    keys = fields.List(fields.Nested(KeySchema), required=True)


@routes.add("POST /keys", "admin", IssuedKeySchema, status=201, body=NewKeySchema)
def issue_key(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Issue an API key."""
    view, key = credentials.issue_key(service, caller, idempotency=optional_idempotency(body), **body)
    return view._asdict() | {"key": key}


@routes.add("GET /keys", "auditor", KeysSchema)
def list_keys(service: Service, caller: Caller) -> object:
    """List the valid API keys, without their secrets."""
    views = credentials.list_keys(service, caller)
    key_ids = [each.key_id for each in views]
    times, uses = (
        issue_times(service, caller, key_ids),
        read_key_uses(service.store, caller.operator, key_ids),
    )
    listed = zip(views, times, uses, strict=True)
    return {"keys": [view._asdict() | {"issued_at": at} | use._asdict() for view, at, use in listed]}


@routes.add("GET /me", "auditor", CallerSchema)
def read_caller(service: Service, caller: Caller) -> object:
    """Read the calling key, and its operator."""
    return credentials.read_key(service, caller, caller.key_id)._asdict() | {
        "operator": caller.operator,
        "sandbox": caller.standing.is_sandbox,
        "has_wallet": caller.standing.has_wallet,
        "time_zone": read_days(service.store, caller.operator).time_zone,
    }


@routes.add("POST /keys/<key>/name", "admin", KeySchema, body=KeyNameSchema)
def name_key(service: Service, caller: Caller, key_id: str, body: dict[str, Any]) -> object:
    """Name an API key after its holder. The journal shows that name."""
    return credentials.name_key(service, caller, key_id, idempotency=optional_idempotency(body), **body)


@routes.add("POST /keys/<key>/rotate", "admin", IssuedKeySchema, status=201, body=RotationSchema)
def rotate_key(service: Service, caller: Caller, key_id: str, body: dict[str, Any]) -> object:
    """Rotate an API key.

    Issues a new key with the same role, rate and name. The old key stops working after `grace_seconds`.
    """
    view, key = credentials.rotate_key(
        service, caller, key_id, idempotency=optional_idempotency(body), **body
    )
    return view._asdict() | {"key": key}


@routes.add("POST /keys/<key>/revoke", "admin", KeySchema, body=f.MayGiveReason)
def revoke_key(service: Service, caller: Caller, key_id: str, body: dict[str, Any]) -> object:
    """Revoke an API key now, and end every session that it created."""
    return credentials.revoke_key(service, caller, key_id, optional_idempotency(body), **body)
