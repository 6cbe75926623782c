"""API keys."""

from typing import Any

from marshmallow import Schema, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.app.operators import credentials
from sabot.app.service import Caller, Service
from sabot.house.keys import ROLES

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
