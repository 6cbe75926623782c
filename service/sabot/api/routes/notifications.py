"""Notifications of new events: the live feed and webhooks."""

from typing import Any

from flask import Response, request
from marshmallow import Schema, fields, validate

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import bearer_key, optional_idempotency
from sabot.app.history import feed, webhooks
from sabot.app.operators.authentication import authenticate
from sabot.app.service import Caller, Service
from sabot.log.lines import EVENT_TYPES

routes = Routes("notifications", "The live feed, and webhooks to the Standard Webhooks specification.")

_SEQ = f.WholeInUrl(0, ids.MAX_INTEGER)


class FeedQuery(f.Input):
    after = f.WholeInUrl(
        0,
        ids.MAX_INTEGER,
        metadata={"description": "Start after this `seq`; by default, now. Last-Event-ID overrides it."},
    )


class NewWebhookSchema(f.Input):
    url = f.url(required=True)
    events = fields.List(f.one_of(*EVENT_TYPES), required=True, validate=validate.Length(1, 100))


class WebhookSchema(Schema):
    webhook = fields.String(required=True)
    url = fields.String(required=True)
    events = fields.List(fields.String(), required=True)


class AddedWebhookSchema(WebhookSchema):
    secret = fields.String(required=True, metadata={"description": "Shown only here."})


class WebhooksSchema(Schema):
    webhooks = fields.List(fields.Nested(WebhookSchema), required=True)


class FailureSchema(Schema):
    webhook = fields.String(required=True)
    stream = fields.String(required=True)
    seq = fields.Integer(required=True)
    attempts = fields.Integer(required=True)
    last_error = fields.String(required=True)
    next_attempt_at = fields.Integer(required=True)


class FailuresSchema(Schema):
    failures = fields.List(fields.Nested(FailureSchema), required=True)


@routes.add(
    "GET /tables/<table>/feed",
    "auditor",
    {"type": "string"},
    query=FeedQuery,
    media_type="text/event-stream",
    players=True,
)
def watch_table(service: Service, caller: Caller, table_id: str, query: dict[str, Any]) -> Response:
    """Follow a table with server-sent events. A player's session receives nothing about other players."""
    last_id, credential = request.headers.get("Last-Event-ID"), bearer_key()
    after = f.load_named("Last-Event-ID", _SEQ, last_id) if last_id else query.get("after")
    events = feed.watch(
        service,
        caller,
        table_id,
        after,
        lambda: authenticate(service.store, credential, "auditor", players_too=True),
    )
    return Response(events, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})


@routes.add("POST /webhooks", "admin", AddedWebhookSchema, status=201, body=NewWebhookSchema)
def add_webhook(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Add a webhook, which sends future events of the given types to a URL."""
    added, secret = webhooks.add_webhook(service, caller, idempotency=optional_idempotency(body), **body)
    return {"webhook": added.webhook, "url": added.url, "events": added.events, "secret": secret}


@routes.add("GET /webhooks", "auditor", WebhooksSchema)
def list_webhooks(service: Service, caller: Caller) -> object:
    """List the webhooks."""
    return {"webhooks": webhooks.list_webhooks(service, caller.operator)}


@routes.add("POST /webhooks/<webhook>/remove", "admin", WebhooksSchema)
def remove_webhook(service: Service, caller: Caller, webhook: str, body: object) -> object:
    """Remove a webhook permanently."""
    webhooks.remove_webhook(service, caller, webhook, optional_idempotency(body))
    return list_webhooks(service, caller)


@routes.add("GET /webhooks/failures", "auditor", FailuresSchema)
def list_failures(service: Service, caller: Caller) -> object:
    """List the failing deliveries: for each webhook and stream, the event that blocks the later ones."""
    return {"failures": webhooks.list_failures(service, caller)}


@routes.add("POST /webhooks/<webhook>/retry", "admin", FailuresSchema)
def retry_webhook(service: Service, caller: Caller, webhook: str, body: object) -> object:
    """Try a webhook's failing deliveries again now."""
    webhooks.retry_webhook(service, caller, webhook)
    return list_failures(service, caller)
