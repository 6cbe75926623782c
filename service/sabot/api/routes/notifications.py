"""Notifications of new events: the live feed and webhooks."""

from contextlib import ExitStack
from typing import Any

from flask import Response, request
from marshmallow import Schema, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.live.feed import Feed
from sabot.api.live.hub import WATCH, Watch
from sabot.api.live.view import View
from sabot.api.parsing import optional_idempotency
from sabot.app.history import webhooks
from sabot.app.quotas import Quotas
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.log.lines import EVENT_TYPES
from sabot.log.streams import table_stream
from sabot.store.log.streams import Stream

routes = Routes("notifications", "The live feed, and webhooks to the Standard Webhooks specification.")

# In one process. An operator's keys have a share apart from its players.
MAX_WATCHERS, OPERATOR_WATCHERS, PLAYER_WATCHERS = 15_000, 10_000, 8

_EVENT_STREAM = "text/event-stream"
_SEQ = f.WholeInUrl(0, ids.MAX_INTEGER)
_watchers = Quotas(Code.TOO_MANY_WATCHERS, "watchers")


class FeedQuery(f.Input):
    after = f.WholeInUrl(
        0,
        ids.MAX_INTEGER,
        metadata={"description": "Start after this `seq`; by default, now. Last-Event-ID overrides it."},
    )


class NewWebhookSchema(f.MayGiveReason):
    url = f.url(required=True)
    events = f.Items(f.one_of(*EVENT_TYPES, webhooks.BET_ENDED), 1, 100, required=True)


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
    gone = fields.Boolean(
        required=True, metadata={"description": "The receiver answered 410. Nothing is sent until a retry."}
    )


class FailuresSchema(Schema):
    failures = fields.List(fields.Nested(FailureSchema), required=True)


@routes.add(
    "GET /tables/<table>/feed",
    "auditor",
    {"type": "string"},
    query=FeedQuery,
    media_type=_EVENT_STREAM,
    players=True,
)
def watch_table(service: Service, caller: Caller, table_id: str, query: dict[str, Any]) -> Response:
    """Follow a table with server-sent events. A player's session receives nothing about other players."""
    last_id, size = request.headers.get("Last-Event-ID"), _size_of(service, caller, table_id)
    after = f.load_named("Last-Event-ID", _SEQ, last_id) if last_id else query.get("after", size)
    if after > size:
        raise invalid("Last-Event-ID", f"the table has only {size} events")
    return _event_stream(service, Watch(caller, table_id, Feed, size, after))


@routes.add("GET /tables/<table>/view", "auditor", {"type": "string"}, media_type=_EVENT_STREAM, players=True)
def view_table(service: Service, caller: Caller, table_id: str) -> Response:
    """Follow all that a player's screen shows, with server-sent events.

    It begins with the present, and then pushes the table, its roads, each coup and its proof. A session also gets
    its own bets, their proofs and its balance.
    """
    return _event_stream(service, Watch(caller, table_id, View, _size_of(service, caller, table_id), None))


def _size_of(service: Service, caller: Caller, table_id: str) -> int:
    if size := Stream(service.store, caller.operator, table_stream(table_id)).size():
        return size
    raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")


def _event_stream(service: Service, watch: Watch) -> Response:
    """Only the head of the reply. The gateway writes the events, and closes the reply when the watcher leaves."""
    if session := watch.caller.session:
        left_ms = session.expires_at - service.store.now_ms(watch.caller.operator)
        watch = watch._replace(seconds_left=left_ms / 1000)
    slot = ExitStack()
    slot.enter_context(
        _watchers.acquire(watch.caller.quotas(MAX_WATCHERS, OPERATOR_WATCHERS, PLAYER_WATCHERS))
    )
    request.environ[WATCH] = watch
    response = Response(iter(()), mimetype=_EVENT_STREAM, headers={"X-Accel-Buffering": "no"})
    response.call_on_close(slot.close)
    return response


@routes.add("POST /webhooks", "admin", AddedWebhookSchema, status=201, body=NewWebhookSchema)
def add_webhook(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Add a webhook, which sends future events of the given types to a URL."""
    added, secret = webhooks.add_webhook(service, caller, idempotency=optional_idempotency(body), **body)
    return {"webhook": added.webhook, "url": added.url, "events": added.events, "secret": secret}


@routes.add("GET /webhooks", "auditor", WebhooksSchema)
def list_webhooks(service: Service, caller: Caller) -> object:
    """List the webhooks."""
    return {"webhooks": webhooks.list_webhooks(service, caller.operator)}


@routes.add("POST /webhooks/<webhook>/remove", "admin", WebhooksSchema, body=f.MayGiveReason)
def remove_webhook(service: Service, caller: Caller, webhook: str, body: dict[str, Any]) -> object:
    """Remove a webhook permanently."""
    webhooks.remove_webhook(service, caller, webhook, optional_idempotency(body), **body)
    return list_webhooks(service, caller)


@routes.add("GET /webhooks/failures", "auditor", FailuresSchema)
def list_failures(service: Service, caller: Caller) -> object:
    """List the failing deliveries: for each webhook and stream, the event that blocks the later ones."""
    return {"failures": webhooks.list_failures(service, caller)}


@routes.add("POST /webhooks/<webhook>/retry", "admin", FailuresSchema)
def retry_webhook(service: Service, caller: Caller, webhook: str, body: object) -> object:
    """Try a webhook's failing deliveries again now. This also ends a pause that its receiver asked for."""
    webhooks.retry_webhook(service, caller, webhook)
    return list_failures(service, caller)
